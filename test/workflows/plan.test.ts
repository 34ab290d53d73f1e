import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import type { PlanActivities } from '../../activities/index.js';
import { packageFile } from '../../platform/paths.js';
import { type TaskFacts, taskStatesOf, withoutDone } from '../../protocol/temporal/index.js';
import { startTemporalServer } from '../support/temporal-server.js';
import { until } from '../support/until.js';

let temporal: TestWorkflowEnvironment;

beforeAll(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  temporal = await startTemporalServer(undefined, ['limit.historyCount.suggestContinueAsNew=40']);
});
afterAll(() => temporal.teardown());

/** A plan in memory. Unlike the supervisor it starts whatever it is told to, so that a mistake of the workflow's shows. */
class Board {
  readonly starts: string[] = [];
  readonly tooEarly: string[] = [];
  finishes = 0;
  version = 0;

  constructor(readonly tasks: TaskFacts[]) {}

  get running() {
    return this.tasks.filter(({ run }) => run === 'running');
  }

  readonly activities: PlanActivities = {
    readPlan: async () => ({
      version: this.version,
      over: this.finishes > 0,
      tasks: withoutDone(this.tasks),
    }),
    startTasks: async (_handle, ids) => {
      for (const task of this.tasks.filter(({ id }) => ids.includes(id))) {
        const parents = this.tasks.filter(({ id }) => task.parents.includes(id));
        if (parents.some(({ run }) => run !== 'done')) this.tooEarly.push(task.id);
        this.starts.push(task.id);
        task.run = 'running';
      }
      return ids;
    },
    finishPlan: async () => {
      this.finishes++;
    },
  };
}

/** Ends the running tasks, all that are there at a time, until the plan has finished. Gives the number of executions. */
async function play(board: Board, outcomeOf: (id: string) => 'done' | 'killed') {
  const id = randomUUID();
  const worker = await Worker.create({
    connection: temporal.nativeConnection,
    taskQueue: id,
    workflowBundle: { codePath: packageFile('dist/workflow-bundle.js') },
    activities: board.activities,
    // So that every step replays the history.
    maxCachedWorkflows: 0,
  });

  return worker.runUntil(async () => {
    const { workflow } = temporal.client;
    const handle = await workflow.start('plan', {
      taskQueue: id,
      workflowId: id,
      args: [{ key: id, generation: 1 }],
    });
    for (;;) {
      await until('a task or the end', () => board.running.length + board.finishes > 0);
      if (board.finishes > 0) break;
      for (const task of board.running) task.run = outcomeOf(task.id);
      await handle.signal('runEnded', { version: ++board.version, why: 'tasks have ended' });
    }
    await handle.result();

    let executions = 0;
    for (let runId = handle.firstExecutionRunId; runId; executions++) {
      const { events } = await workflow.getHandle(id, runId).fetchHistory();
      runId = events?.at(-1)?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId ?? '';
    }
    return executions;
  });
}

/** Rows of `width` tasks. Each depends on the one above it and on that one's neighbour. */
function lattice(count: number, width: number): TaskFacts[] {
  return Array.from({ length: count }, (_, index) => {
    const above =
      index < width ? [] : index % width === 0 ? [index - width] : [index - width, index - width - 1];
    return { id: `t${index}`, parents: above.map((parent) => `t${parent}`), run: null };
  });
}

test('a plan of 200 tasks goes through continue-as-new, and starts each once and after its parents', async () => {
  const board = new Board(lattice(200, 10));
  expect(await play(board, () => 'done')).toBeGreaterThan(2);

  expect(board.starts.toSorted()).toEqual(board.tasks.map(({ id }) => id).toSorted());
  expect([board.tooEarly, board.finishes]).toEqual([[], 1]);
});

test('a wide plan is started in batches, and a killed task costs only its descendants', async () => {
  const board = new Board(lattice(120, 60));
  await play(board, (id) => (id === 't7' ? 'killed' : 'done'));

  const unfinished = [...taskStatesOf(board.tasks)].filter(([, state]) => state !== 'done');
  expect(Object.fromEntries(unfinished)).toEqual({ t7: 'killed', t67: 'skipped', t68: 'skipped' });
  expect(board.starts).toHaveLength(118);
});
