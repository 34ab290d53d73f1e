import { createHash } from 'node:crypto';
import { checkoutActivities, type CheckoutRecords } from '../../../activities/index.js';
import { runSnapshot } from '../../../protocol/events/index.js';
import { type BeginRunResult, Checkout, planBranch, snapshotRef } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import type { Capability, Hooks } from '../../core/index.js';
import { DIRTY_CHECKOUT_NOTICE, dirtyNotice, runBegun, type StoredRun } from '../../runs/index.js';
import { type MoveDeps, Moves } from './moves.js';

function worktreeOf({ planId, branch, base }: StoredRun, baseIsNamed: boolean): Checkout['worktree'] {
  return {
    planBranch: planId && planBranch(planId),
    branch,
    base: baseIsNamed ? base : null,
    headBranch: baseIsNamed ? null : base,
  };
}

/** Where each run works, and from which files: the project's own directory or a worktree, on one node or the next. */
export function createCheckouts(deps: MoveDeps & { hooks: Hooks }): Capability & { moves: Moves } {
  const { store, events, jobs, runs, milestones } = deps;
  const { table, lifecycle } = runs;
  const moves = new Moves(deps);

  function checkoutOf(runId: string): Checkout {
    const run = table.get(runId);
    const { baseIsNamed, avoidsPerson, ignoresMilestone, moveSnapshot, parentSnapshot } =
      runs.details.checkoutOf(runId);
    const move = run.arriving ? moveSnapshot : null;
    const parent = run.parentId === null ? undefined : table.get(run.parentId);
    const callerId = parent?.nodeId === run.nodeId ? parent.id : null;
    const isGuest = run.workspace === 'guest';
    const takesFilesAsTheyAre = ignoresMilestone || run.kind === 'adopted' || isGuest || baseIsNamed;

    return {
      placement: run.placement,
      worktree: run.workspace === 'worktree' ? worktreeOf(run, baseIsNamed) : null,
      avoidsPerson: avoidsPerson && run.sessionId === null,
      milestone: move || parentSnapshot || callerId || takesFilesAsTheyAre ? null : milestones.aheadOf(run),
      checksOnly: run.kind === 'checks_only',
      move,
      isGuest,
      readOnly: isReadOnly(run.roleDefinition),
      callerId,
      lent: parentSnapshot,
    };
  }

  function recordBeginning(runId: string, beginning: BeginRunResult): void {
    const { branch, baseCommit, tree, dirty, contextFolder, worktree } = beginning;
    store.transaction(() => {
      const run = table.get(runId);
      const hasMovedToWorktree = worktree !== null && !(run.workspace === 'worktree');
      const base = run.baseTree === null && {
        base: beginning.base,
        baseCommit,
        baseTree: tree,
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
        workspace: worktree !== null ? 'worktree' : run.workspace === 'guest' ? 'guest' : 'project',
        contextFolder,
      } as const;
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

  return { moves, activities: checkoutActivities(records, jobs, runs.requests) };
}
