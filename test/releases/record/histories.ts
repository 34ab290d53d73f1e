import { readFileSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { packageFile } from '../../../platform/paths.js';
import type { Stack } from '../../support/stack.js';
import { NEWS_SIGNAL } from '../../../protocol/workflows/index.js';

/** They are recorded in the middle of their work. */
const KEPT_OPEN = ['dependencies', 'provision'];

function workflowTypes() {
  const exports = readFileSync(packageFile('workflows/index.ts'), 'utf8');
  return [...exports.matchAll(/^export \{ (\w+) \}/gm)].map(([, type]) => type);
}

async function executionsIn(client: Client) {
  const executions = [];
  for await (const execution of client.workflow.list()) executions.push(execution);
  return executions.filter(({ type }) => workflowTypes().includes(type));
}

/** Runs what only a Schedule starts, and waits until there is a workflow of each type. */
export async function runPeriodicWorkflows(stack: Stack) {
  await stack.withTemporal(async (client) => {
    for await (const { scheduleId } of client.schedule.list()) {
      const schedule = client.schedule.getHandle(scheduleId);
      await schedule.trigger();
      // Years later, Temporal would go through every tick that it has missed.
      await schedule.pause();
    }

    for (const type of workflowTypes())
      await stack.api.until(`a workflow of the type ${type}`, async () =>
        (await executionsIn(client)).some(
          (execution) =>
            execution.type === type && (KEPT_OPEN.includes(type) || execution.status.name === 'COMPLETED'),
        ),
      );
  });
}

/** Gives a waiting run news until it continues as new, which is how its counters come to be stored. */
export async function rollOver(stack: Stack, project: string) {
  const [run] = (await stack.api.status(project)).runs;
  await stack.withTemporal(async (client) => {
    const workflow = client.workflow.getHandle(run.workflowId);
    const first = await workflow.describe();
    while ((await workflow.describe()).runId === first.runId) await workflow.signal(NEWS_SIGNAL);
  });
}

export function readHistories(stack: Stack) {
  return stack.withTemporal(async (client) =>
    Promise.all(
      (await executionsIn(client)).toReversed().map(async ({ type, workflowId, runId }) => {
        const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
        return { type, workflowId, history: JSON.parse(historyToJSON(history)) };
      }),
    ),
  );
}
