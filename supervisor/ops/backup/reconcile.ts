import { runHandover } from '../../../protocol/events/index.js';
import type { Node } from '../../../protocol/records/index.js';
import { endRun, leaveRun, type ResyncedRun } from '../../../protocol/requests/index.js';
import { type Hold, REASONS } from '../../../protocol/temporal/index.js';
import {
  type Change,
  PERSON_HOLD,
  RESTORE_HOLD,
  type Runs,
  type RunServices,
  type StoredRun,
} from '../../runs/index.js';

/** Set with RESTORE_HOLD on a run that has left its node, and is not known to have arrived on another. */
const LEFT_HOLD = 'restore_left';

const AWAITS_REPORTS = "Its project's nodes have yet to say what has happened since the backup.";
const HAS_LEFT =
  'It had left its node since the backup. It goes on once every node with its project has reported, or is removed.';

export function awaitingReports({ sessionId }: StoredRun, detail: string = AWAITS_REPORTS): Hold {
  return { state: null, reason: sessionId === null ? 'no_node' : 'node_offline', detail };
}

/** Updates the restored runs from one node's report. In whichever order nodes report, a run's latest placement wins. */
export function reconcile(deps: RunServices, node: Node, reported: ResyncedRun[], fresh: number): void {
  const { table, holds } = deps.runs;
  for (const found of reported) {
    const run = table.find(found.runId);
    const isUndecided = run?.endedAt === null && holds.find(run.id, RESTORE_HOLD) !== null;
    if (isUndecided && isLatestPlacement(run, node, found)) adoptReport(deps, run, node, found);
    else if (found.state === 'open') stopOnNode(deps, node.id, found, Math.max(fresh, run?.epoch ?? 0));
  }
}

/** Releases each run whose nodes have all reported. An offline node counts only if the run may be there. */
export function liftHolds(
  { nodes, runs }: RunServices,
  hasReported: (nodeId: string) => boolean,
  fresh: number,
): void {
  const { holds, lifecycle } = runs;
  for (const run of holds.liveRunsHeldBy(RESTORE_HOLD)) {
    if (!hasReported(run.nodeId)) continue;
    const hasLeft = holds.find(run.id, LEFT_HOLD) !== null;
    if (
      nodes
        .withProject(run.project)
        .some(({ id, status }) => !hasReported(id) && (hasLeft || status !== 'offline'))
    )
      continue;

    // It had arrived nowhere, so it begins again where its files still are.
    if (hasLeft) {
      runs.details.setCheckout(run.id, { moveSnapshot: null, ignoresMilestone: true });
      startNextSession(runs, run, { placement: fresh });
    }
    lifecycle.change(run.id, {
      holds: { [RESTORE_HOLD]: null, [LEFT_HOLD]: null },
      signal: 'released',
    });
  }
}

/** A run may have moved since the backup, or have begun elsewhere than where it waited. */
function isLatestPlacement(
  run: StoredRun,
  { id, projects }: Node,
  { state, placement, session }: ResyncedRun,
): boolean {
  if (run.nodeId === id) return true;
  if (state === 'left' || !projects.includes(run.project)) return false;
  return !run.staysOnNode || (placement ?? 0) > run.placement || (session?.number ?? 0) > run.sessionNumber;
}

function adoptReport(deps: RunServices, run: StoredRun, node: Node, found: ResyncedRun): void {
  const { runs } = deps;
  const { table, lifecycle, placement } = runs;
  const { state, session, problem } = found;
  // A pause that reaches a node before its run does is also reported as `left`.
  const latest = session?.number ?? -1;
  if (state === 'left' && (run.arriving ? latest <= run.sessionNumber : latest < run.sessionNumber)) return;

  if (run.nodeId !== node.id || (found.placement ?? 0) > run.placement) {
    runs.details.setCheckout(run.id, { moveSnapshot: null });
    placement.findAt(run, node, found.placement ?? run.placement);
  }
  if (session && session.number > run.sessionNumber)
    lifecycle.change(run.id, {
      set: { sessionId: session.id, sessionNumber: session.number, workedOn: node.id },
    });
  if (state === 'ended') return lifecycle.change(run.id, endingOf(found));

  const now = table.get(run.id);
  if (now.sessionId !== null)
    lifecycle.record(now, runHandover, { cause: 'requested' }, `${run.id}/restore/${run.epoch}`);
  const left = state === 'left' ? awaitingReports(now, HAS_LEFT) : null;
  lifecycle.change(run.id, {
    holds: { [RESTORE_HOLD]: left ?? awaitingReports(now), [LEFT_HOLD]: left },
    signal: 'nodeChanged',
  });
  if (state === 'open') startNextSession(runs, now, {});
  if (problem !== null)
    lifecycle.keepHold(run.id, PERSON_HOLD, { state: 'waiting', reason: 'snapshot_failed', detail: problem });
}

/** Only a run that passed its checks has a commit on its node. Without a verdict, it is not `verified`. */
function endingOf({ commit, verdict }: ResyncedRun): Change {
  const reason = REASONS.find((known) => known === verdict?.reason);
  return commit === null
    ? {
        end: { state: 'killed', detail: 'It had been killed, or had failed, since the backup.' },
        signal: 'ended',
      }
    : {
        set: { resultCommit: commit, verified: verdict?.verified ?? false },
        end: { state: 'done', ...(reason && { reason, detail: verdict?.detail ?? '' }) },
        signal: 'ended',
      };
}

/** Its node has stopped its session, so it starts the next, as after a move. */
function startNextSession(runs: Runs, { id, sessionId }: StoredRun, set: Change['set']): void {
  const afterSession = sessionId !== null && ({ arriving: true, handover: 'requested' } as const);
  runs.lifecycle.change(id, { set: { staysOnNode: true, moveTo: null, ...afterSession, ...set } });
}

/** The backup does not have the run on that node, so it is stopped there. The node keeps a snapshot. */
function stopOnNode(deps: RunServices, nodeId: string, found: ResyncedRun, epoch: number): void {
  const { posted, runs } = deps;
  const { runId } = found;
  const [run, placement] = [runs.table.find(runId), found.placement ?? 1];
  if (run?.endedAt === null)
    posted.post({ nodeId, runId }, leaveRun, `leave/${placement}`, { runId, epoch, placement });
  else posted.post({ nodeId, runId }, endRun, 'end', { runId, epoch, commit: run?.resultCommit ?? null });
}
