import type { RetentionActivities } from '../../../activities/index.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { codeOf, messageOf } from '../../../protocol/errors.js';
import { pruneSnapshots, snapshotRef } from '../../../protocol/requests/index.js';
import type { Capability } from '../../core/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import { eventSteps } from './events.js';
import { recordSteps } from './records.js';
import { inSlices } from './slices.js';

const SHORTEST_INTERVAL_MS = 5000;
const LONGEST_INTERVAL_MS = 60 * 60_000;
/** How long one activity works before it returns. */
const STEP_MS = 10_000;
const ANSWER_LIMIT_MS = 30_000;

/** Prunes old events, and the working records and snapshots of runs that ended long ago. */
export function createRetention(deps: RunServices): Capability {
  const keptMs = deps.config.retention_days * DAY_MS;
  const cutOff = (): string => new Date(Date.now() - keptMs).toISOString();

  deps.workflows.schedule({
    id: 'retention',
    workflowType: 'retention',
    when: { everyMs: Math.min(LONGEST_INTERVAL_MS, Math.max(SHORTEST_INTERVAL_MS, keptMs / 10)) },
  });

  const activities: RetentionActivities = {
    pruneEvents: inSlices(STEP_MS, () => eventSteps(deps.store, cutOff())),
    pruneRecords: inSlices(STEP_MS, () => recordSteps(deps, cutOff())),
    pruneSnapshots: inSlices(STEP_MS, () => snapshotSteps(deps, cutOff())),
  };
  return { activities };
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
        const { unlanded } = await questions.ask(nodeId, pruneSnapshots, args, ANSWER_LIMIT_MS);
        if (unlanded) alerts.raise(unlandedCause(runId, nodeId), unlandedAlert(run, name), { project });
        else {
          runs.nodeHistory.markPruned(runId, nodeId);
          alerts.clear(unlandedCause(runId, nodeId));
        }
        yield unlanded ? 0 : 1;
      } catch (error) {
        log.warn({ nodeId, runId }, `A run's snapshots could not be pruned: ${messageOf(error)}`);
        if (codeOf(error) === 'timeout' || !hub.isConnected(nodeId)) usable.clear();
        usable.delete(project);
        yield 0;
      }
    }
  }
}
