import { checkoutActivities, type CheckoutRecords, SETUP_JOB } from '../../activities/index.js';
import { runSnapshot } from '../../protocol/events/index.js';
import { type Beginning, Checkout, planBranch, snapshotRef } from '../../protocol/requests.js';
import { isReadOnly } from '../../protocol/roles/role.js';
import type { Capability } from '../capability.js';
import { dirtyNotice, roleOf } from '../runs/index.js';
import { carriedBy, type MoveParts, Moves } from './moves.js';

export type { Moves } from './moves.js';

/** Where each run works, and from which files: the project's own directory or a worktree, on one node or the next. */
export function createCheckouts(parts: MoveParts): Capability & { moves: Moves } {
  const { store, events, jobs, runs, milestones } = parts;
  const { table, lifecycle } = runs;
  const moves = new Moves(parts);

  function checkoutOf(runId: string): Checkout {
    const run = table.get(runId);
    const move = run.arriving ? carriedBy(run) : null;
    const parent = run.parent_id === null ? undefined : table.get(run.parent_id);
    const callerId = parent?.node_id === run.node_id ? parent.id : null;
    const lent = Checkout.shape.lent.parse(JSON.parse(run.lent ?? 'null'));
    const takesFilesAsTheyAre = run.forced || run.adopted_session_id !== null || run.is_guest;
    return {
      placement: run.placement,
      worktree: run.has_worktree ? { planBranch: run.plan_id && planBranch(run.plan_id) } : null,
      milestone: move || lent || callerId || takesFilesAsTheyAre ? null : milestones.aheadOf(run),
      checksOnly: run.checks_only === 1,
      move,
      isGuest: run.is_guest === 1,
      readOnly: isReadOnly(roleOf(run)),
      callerId,
      lent,
    };
  }

  function recordBeginning(runId: string, beginning: Beginning): void {
    const { branch, baseCommit, tree, dirty, contextFolder, worktree } = beginning;
    store.transaction(() => {
      const run = table.get(runId);
      const base = run.base_tree === null && {
        base_commit: baseCommit,
        base_tree: tree,
        notice: dirty && !run.is_guest ? dirtyNotice(runId) : null,
      };
      lifecycle.change(runId, { set: { branch, worktree, context_folder: contextFolder, ...base } });
      if (base) lifecycle.changes.emit('begun', run, beginning);
      events.record(
        runSnapshot,
        { ...lifecycle.subjectOf(run), key: `${runId}/begin` },
        { ref: snapshotRef(runId, 'start'), dirty },
      );
    });
  }

  const records: CheckoutRecords = {
    current: (basis) => runs.port.current(basis),
    checkoutOf,
    recordBeginning,
    setupOf: (project) => runs.configOf(project).setup,
    destinationOf: (project) => milestones.publisher.destinationOf(project),
    recordSending: (runId, sending) => moves.complete(runId, sending),
  };

  jobs.changes.on('finished', ({ jobId }, runId) => {
    if (runId !== null && jobId.startsWith(SETUP_JOB))
      lifecycle.change(runId, { news: 'the setup command ended' });
  });
  return { moves, activities: checkoutActivities(records, jobs, runs.requests) };
}
