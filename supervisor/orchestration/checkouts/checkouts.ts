import type { CheckoutActivities } from '../../../activities/runs.js';
import { HalError } from '../../../protocol/errors.js';
import { describeJobEnd, runSnapshot } from '../../../protocol/events/index.js';
import {
  beginRun,
  type BeginRunResult,
  Checkout,
  planBranch,
  sendRun,
  SETUP_JOB,
  snapshotRef,
  startJob,
} from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import { oneLine } from '../../../protocol/text.js';
import type { Capability } from '../../core/index.js';
import { DIRTY_CHECKOUT_NOTICE, dirtyNotice, runBegun, type StoredRun } from '../../runs/index.js';
import { type MoveDeps, Moves } from './moves.js';
import { settingsOnNode, takesSetup } from './run-settings.js';

const SETUP_TIMEOUT_MS = 4 * 60 * 60 * 1000;

function worktreeOf({ planId, branch, base }: StoredRun, baseIsNamed: boolean): Checkout['worktree'] {
  return {
    planBranch: planId && planBranch(planId),
    branch,
    base: baseIsNamed ? base : null,
    headBranch: baseIsNamed ? null : base,
  };
}

/** Where each run works, and from which files: the project's own directory or a worktree, on one node or the next. */
export function createCheckouts(deps: MoveDeps): Capability & { moves: Moves } {
  const { store, hooks, jobs, runs, milestones } = deps;
  const { table, lifecycle, port } = runs;
  const moves = new Moves(deps);

  function checkoutOf(run: StoredRun): Checkout {
    const { baseIsNamed, avoidsPerson, ignoresMilestone, moveSnapshot, parentSnapshot } =
      runs.details.checkoutOf(run.id);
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

  function recordBeginning(run: StoredRun, beginning: BeginRunResult): void {
    const { branch, base, baseCommit, tree, dirty, contextFolder, worktree } = beginning;
    const isFirst = run.baseTree === null;
    const hasLeftCheckout = worktree !== null && run.workspace !== 'worktree';
    const usualNotice = dirty ? dirtyNotice(run.id) : null;
    const notice =
      hasLeftCheckout || run.notice === DIRTY_CHECKOUT_NOTICE ? DIRTY_CHECKOUT_NOTICE : usualNotice;
    const workspace = worktree !== null ? 'worktree' : run.workspace === 'guest' ? 'guest' : 'project';
    const start = isFirst && { base, baseCommit, baseTree: tree, notice };

    lifecycle.change(run.id, { set: { branch, worktree, workspace, contextFolder, ...start } });
    if (isFirst) hooks.call(runBegun, run, beginning);
    lifecycle.record(run, runSnapshot, { ref: snapshotRef(run.id, 'start'), dirty }, `${run.id}/begin`);
  }

  const activities: CheckoutActivities = {
    async beginRun(fence) {
      const run = port.current(fence);
      const { setup } = runs.configOf(run.project);
      const beginning = await port.request(fence, beginRun, `begin/${run.placement}`, {
        ...settingsOnNode(runs, run),
        checkout: checkoutOf(run),
      });
      store.transaction(() => recordBeginning(port.current(fence), beginning));
      return { needsSetup: beginning.worktree !== null && takesSetup(run) && setup !== undefined };
    },

    async runSetup(fence) {
      const { id, project, placement } = port.current(fence);
      const command = runs.configOf(project).setup;
      if (command === undefined) return true;
      const prefix = `${SETUP_JOB}${id}-${placement}-`;
      if (jobs.runningOf(id, prefix).length > 0) return false;

      // A person's `resume` has it run anew.
      const end = await jobs.runToEnd(prefix + fence.operatorActions, (jobId) =>
        port.request(fence, startJob, jobId, { jobId, command, timeoutMs: SETUP_TIMEOUT_MS }),
      );
      if (!end || end.exitCode === 0) return end !== undefined;
      const output = oneLine(end.output.slice(-400), 400) || 'no output';
      throw new HalError('setup_failed', `\`${oneLine(command, 80)}\` ${describeJobEnd(end)}: ${output}.`);
    },

    async sendRun(fence) {
      const { project, sessionNumber } = port.current(fence);
      const destination = milestones.publisher.destinationOf(project);
      const sent = await port.request(fence, sendRun, `session/${sessionNumber}/send`, destination);
      return moves.complete(port.current(fence), sent) ? sent.ref : null;
    },
  };
  return { moves, activities };
}
