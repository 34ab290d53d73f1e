import { createHash } from 'node:crypto';
import { checkoutActivities, type CheckoutRecords } from '../../../activities/index.js';
import { runSnapshot } from '../../../protocol/events/index.js';
import {
  type BeginRunResult,
  Checkout,
  planBranch,
  SETUP_JOB,
  snapshotRef,
} from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import { type Capability, type Hooks, on } from '../../core/index.js';
import { jobEnded } from '../../nodes/index.js';
import { DIRTY_CHECKOUT_NOTICE, dirtyNotice, roleOf, runBegun, type RunRow } from '../../runs/index.js';
import { carriedBy, type MoveDeps, Moves } from './moves.js';

function worktreeOf({ plan_id, branch, base, base_is_named }: RunRow): Checkout['worktree'] {
  return {
    planBranch: plan_id && planBranch(plan_id),
    branch,
    base: base_is_named ? base : null,
    headBranch: base_is_named ? null : base,
  };
}

/** Where each run works, and from which files: the project's own directory or a worktree, on one node or the next. */
export function createCheckouts(deps: MoveDeps & { hooks: Hooks }): Capability & { moves: Moves } {
  const { store, events, jobs, runs, milestones } = deps;
  const { table, lifecycle } = runs;
  const moves = new Moves(deps);

  function checkoutOf(runId: string): Checkout {
    const run = table.get(runId);
    const move = run.arriving ? carriedBy(run) : null;
    const parent = run.parent_id === null ? undefined : table.get(run.parent_id);
    const callerId = parent?.node_id === run.node_id ? parent.id : null;
    const lent = Checkout.shape.lent.parse(JSON.parse(run.lent ?? 'null'));
    const takesFilesAsTheyAre =
      run.forced || run.adopted_session_id !== null || run.is_guest || run.base_is_named;
    return {
      placement: run.placement,
      worktree: run.has_worktree ? worktreeOf(run) : null,
      avoidsPerson: run.avoids_person === 1 && run.session_id === null,
      milestone: move || lent || callerId || takesFilesAsTheyAre ? null : milestones.aheadOf(run),
      checksOnly: run.checks_only === 1,
      move,
      isGuest: run.is_guest === 1,
      readOnly: isReadOnly(roleOf(run)),
      callerId,
      lent,
    };
  }

  function recordBeginning(runId: string, beginning: BeginRunResult): void {
    const { branch, baseCommit, tree, dirty, contextFolder, worktree } = beginning;
    store.transaction(() => {
      const run = table.get(runId);
      const hasMovedToWorktree = worktree !== null && !run.has_worktree;
      const base = run.base_tree === null && {
        base: beginning.base,
        base_commit: baseCommit,
        base_tree: tree,
        notice:
          hasMovedToWorktree || run.notice === DIRTY_CHECKOUT_NOTICE
            ? DIRTY_CHECKOUT_NOTICE
            : dirty
              ? dirtyNotice(runId)
              : null,
      };
      const place = {
        branch,
        worktree,
        has_worktree: Number(worktree !== null),
        context_folder: contextFolder,
      };
      lifecycle.change(runId, { set: { ...place, ...base } });
      if (base) deps.hooks.call(runBegun, run, beginning);
      events.record(
        runSnapshot,
        { ...lifecycle.subjectOf(run), key: `${runId}/begin` },
        { ref: snapshotRef(runId, 'start'), dirty },
      );
    });
  }

  const records: CheckoutRecords = {
    current: (fence) => runs.port.current(fence),
    checkoutOf,
    recordBeginning,
    commandsOf: runs.configOf,
    goalIdOf(runId) {
      const { goal } = table.get(runId);
      return goal && createHash('sha256').update(goal).digest('hex');
    },
    destinationOf: (project) => milestones.publisher.destinationOf(project),
    recordSending: (runId, sending) => moves.complete(runId, sending),
  };

  return {
    hookHandlers: [
      on(jobEnded, ({ jobId, runId }) => {
        if (runId !== null && jobId.startsWith(SETUP_JOB))
          lifecycle.change(runId, { news: 'the setup command ended' });
      }),
    ],
    moves,
    activities: checkoutActivities(records, jobs, runs.requests),
  };
}
