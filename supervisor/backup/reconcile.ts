import { runHandover } from '../../protocol/events/index.js';
import { endRun, leaveRun, type ReportedRun } from '../../protocol/requests.js';
import type { Hold } from '../../protocol/workflows.js';
import type { EventLog } from '../events/index.js';
import type { NodeTable } from '../fleet/index.js';
import type { PostedRequests } from '../hub/index.js';
import { type Change, PERSON_HOLD, type RunRow, type Runs } from '../runs/index.js';

export const RESTORE_HOLD = 'restore';

export interface ReconcileParts {
  events: EventLog;
  posted: PostedRequests;
  nodes: NodeTable;
  runs: Runs;
}

export function awaitingReport({ session_id }: RunRow, detail: string): Hold {
  return { state: null, reason: session_id === null ? 'no_node' : 'node_offline', detail };
}

/** Brings the backup's runs in line with what one node has. Gives the runs that were at work there, and are not in it. */
export function reconcile(
  parts: ReconcileParts,
  nodeId: string,
  reported: ReportedRun[],
  fresh: number,
): string[] {
  const { table, lifecycle } = parts.runs;
  for (const found of reported) {
    const run = table.find(found.runId);
    if (run?.ended_at === null && table.holdOf(run.id, RESTORE_HOLD) && isFor(parts, run, nodeId, found))
      follow(parts, run, nodeId, found);
    else if (found.state === 'open') dismiss(parts, nodeId, found, Math.max(fresh, run?.epoch ?? 0));
  }

  // They had not begun, or the node cannot tell.
  for (const { id } of table.liveOnNode(nodeId))
    if (!reported.some(({ runId }) => runId === id))
      lifecycle.keepHold(id, RESTORE_HOLD, null, 'its node has reported');

  return reported.flatMap(({ runId, state }) => (state === 'open' && !table.find(runId) ? runId : []));
}

/** A run may have moved since the backup, or have begun elsewhere than where it waited. */
function isFor(
  { nodes }: ReconcileParts,
  run: RunRow,
  nodeId: string,
  { state, placement, session }: ReportedRun,
): boolean {
  if (run.node_id === nodeId) return true;
  if (state === 'left' || nodes.directoryOf(nodeId, run.project) === undefined) return false;
  return !run.anchored || (placement ?? 0) > run.placement || (session?.number ?? 0) > run.session_number;
}

function follow(parts: ReconcileParts, run: RunRow, nodeId: string, found: ReportedRun): void {
  const { table, lifecycle, placement } = parts.runs;
  if (found.state === 'left') {
    // A pause that reaches a node before its run leaves such a record too.
    const latest = found.session?.number ?? -1;
    const hasMoved = run.arriving ? latest > run.session_number : latest >= run.session_number;
    const detail = 'It had moved to another node since the backup, and goes on when that one has reported.';
    return lifecycle.keepHold(
      run.id,
      RESTORE_HOLD,
      hasMoved ? awaitingReport(run, detail) : null,
      'its node has reported',
    );
  }

  const node = parts.nodes.get(nodeId);
  if (node && run.node_id !== nodeId) placement.findAt(run, node, found.placement ?? run.placement);
  const { session } = found;
  if (session && session.number > run.session_number)
    table.update(run.id, { session_id: session.id, session_number: session.number, worked_on: nodeId });

  if (found.state === 'ended') lifecycle.change(run.id, endingOf(run, found));
  else goOn(parts, table.get(run.id), found);
}

/** Only a run that has passed its checks is told its commit. */
function endingOf({ verify }: RunRow, { commit }: ReportedRun): Change {
  const news = 'the run had ended since the backup';
  return commit === null
    ? { end: { state: 'killed', detail: 'It had been killed, or had failed, since the backup.' }, news }
    : { set: { result_commit: commit, verified: Number(verify !== null) }, end: { state: 'done' }, news };
}

/** Its node has stopped its session, so it starts the next, as after a move. */
function goOn({ events, runs: { lifecycle } }: ReconcileParts, run: RunRow, { problem }: ReportedRun): void {
  const hadSession = run.session_id !== null;
  if (hadSession) events.record(runHandover, lifecycle.subjectOf(run), { cause: 'requested' });
  lifecycle.change(run.id, {
    set: { anchored: 1, move_to: null, ...(hadSession && { arriving: 1, handover: 'requested' }) },
    holds: {
      [RESTORE_HOLD]: null,
      ...(problem !== null && {
        [PERSON_HOLD]: { state: 'waiting', reason: 'snapshot_failed', detail: problem },
      }),
    },
    news: 'its node has reported',
  });
}

/** Nothing supervises it there. The node keeps its files in a snapshot. */
function dismiss(
  { posted, runs }: ReconcileParts,
  nodeId: string,
  { runId, placement }: ReportedRun,
  epoch: number,
): void {
  const run = runs.table.find(runId);
  if (run?.ended_at === null)
    posted.post({ nodeId, runId }, leaveRun, `leave/${placement}`, {
      runId,
      epoch,
      placement: placement ?? 1,
    });
  else posted.post({ nodeId, runId }, endRun, 'end', { runId, epoch, commit: run?.result_commit ?? null });
}
