import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Pruning, RetentionActivities } from '../../../activities/index.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { codeOf, messageOf } from '../../../protocol/errors.js';
import { pruneSnapshots, snapshotRef } from '../../../protocol/requests/index.js';
import type { Capability } from '../../core/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import { EventPruner } from './events.js';

const SHORTEST_INTERVAL_MS = 5000;
const LONGEST_INTERVAL_MS = 60 * 60_000;
/** How long one activity works before it returns. */
const STEP_MS = 10_000;
const ANSWER_LIMIT_MS = 30_000;

/** Prunes old events, and the snapshots of runs that ended long ago. */
export function createRetention(deps: RunServices): Capability {
  const keptMs = deps.config.retention_days * DAY_MS;
  const cutOff = (): string => new Date(Date.now() - keptMs).toISOString();
  const events = new EventPruner(deps.store);

  deps.workflows.schedule({
    id: 'retention',
    workflowType: 'retention',
    when: { everyMs: Math.min(LONGEST_INTERVAL_MS, Math.max(SHORTEST_INTERVAL_MS, keptMs / 10)) },
  });

  const activities: RetentionActivities = {
    pruneEvents: () => runSteps(events.steps(cutOff())),
    pruneSnapshots: () => runSteps(snapshotSteps(deps, cutOff())),
  };
  return { activities };
}

/** Yields to the event loop between steps, so that the hub is not blocked. */
async function runSteps(steps: Iterable<number> | AsyncIterable<number>): Promise<Pruning> {
  const deadline = performance.now() + STEP_MS;
  let pruned = 0;
  for await (const count of steps) {
    pruned += count;
    if (performance.now() > deadline) return { pruned, hasMore: true };
    await nextTurn();
  }
  return { pruned, hasMore: false };
}

function unlandedCause(runId: string, nodeId: string): string {
  return `unlanded/${runId}/${nodeId}`;
}

function unlandedAlert({ id, project, state }: StoredRun, node: string): { message: string; hint: string } {
  const ref = snapshotRef(id, 'end');
  return {
    message: `${project}: the work that the ${state} run ${id} left is on no branch, so its snapshots are kept.`,
    hint: `See it with \`halctl diff ${id}\`. On node ${node}, commit what \`git restore --source ${ref} .\` brings back, or discard it with \`git update-ref -d ${ref}\`.`,
  };
}

/** A node that is away, or a run whose repository is not in order, is tried again the next time. */
async function* snapshotSteps(
  { hub, alerts, nodes, questions, runs, log }: RunServices,
  cutOff: string,
): AsyncGenerator<number> {
  for (const { id: nodeId, name, projects, needsUpgrade } of nodes.list()) {
    if (!hub.isConnected(nodeId) || needsUpgrade) continue;

    const usable = new Set(projects);
    for (const run of runs.nodeHistory.withOldSnapshots(nodeId, cutOff)) {
      const { id: runId, project, resultCommit: keep } = run;
      if (!usable.has(project)) continue;
      try {
        const args = { project, runId, keep, isDiscarded: run.reason === 'rolled_back' };
        if ((await questions.ask(nodeId, pruneSnapshots, args, ANSWER_LIMIT_MS)).unlanded) {
          alerts.raise(unlandedCause(runId, nodeId), unlandedAlert(run, name), { project });
          continue;
        }
      } catch (error) {
        log.warn({ nodeId, runId }, `A run's snapshots could not be pruned: ${messageOf(error)}`);
        if (codeOf(error) === 'timeout' || !hub.isConnected(nodeId)) usable.clear();
        usable.delete(project);
        yield 0;
        continue;
      }
      runs.nodeHistory.markPruned(runId, nodeId);
      alerts.clear(unlandedCause(runId, nodeId));
      yield 1;
    }
  }
}
