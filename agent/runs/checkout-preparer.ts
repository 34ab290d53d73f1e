import { HalError, messageOf } from '../../protocol/errors.js';
import { shortCommit } from '../../protocol/format.js';
import { type Checkout, snapshotRef, WORKTREE_BRANCHES } from '../../protocol/requests/index.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { writeProjectFiles } from '../environment/index.js';
import {
  currentBranch,
  git,
  hasCommit,
  headCommit,
  requireFilters,
  requireFullHistory,
  requireNoGitOperation,
  resolveCommit,
  type Workspace,
} from '../repository/git/index.js';
import { fetchCommit } from '../repository/remotes/index.js';
import {
  commitWithMilestone,
  fastForward,
  requireWorkOf,
  restoreCheckout,
  snapshotHead,
} from '../repository/snapshots/index.js';
import { exportWork, resolveBase, type Worktrees } from '../repository/worktrees/index.js';
import type { RunBasics } from './deps.js';

const BEHIND_HINT =
  'Mend that, then `halctl resume`. To go on without the milestone, kill the run and `start --force`.';
const WORKTREE_HINT =
  'Get that work into a commit of this checkout, then `halctl resume`. Or start anew with --node, where the milestone was made.';
const MOVE_HINT = 'Mend that, then `halctl resume`. Or send the run elsewhere with `halctl restart --node`.';

export interface CheckoutRequest extends Checkout {
  runId: string;
  project: string;
}

/** Chooses a run's directory on this node, and brings it to the commit that the run starts from. */
export class CheckoutPreparer {
  constructor(private readonly deps: RunBasics & { worktrees: Worktrees }) {}

  /** The project's own directory, its caller's, or a worktree. */
  async workspaceFor(request: CheckoutRequest): Promise<Workspace> {
    const { runId, project, callerId, lent: parentSnapshot, readOnly, isGuest } = request;
    const own = await this.deps.projects.workspaceOf(project);
    const caller = callerId === null ? own : this.deps.runs.placeOf(callerId);
    if (!caller)
      throw new HalError(
        'bad_directory',
        `Run ${callerId}, whose files it needs, is not on this node.`,
        'Delegate again.',
      );
    if (isGuest) return { directory: caller.directory, contextFolder: caller.contextFolder };

    await requireFullHistory(own.directory);
    const worktree = request.worktree ?? (await this.worktreeIfDirty(own, request));
    if (!worktree) return own;

    const run = {
      runId,
      project,
      branch: worktree.branch ?? WORKTREE_BRANCHES + runId,
      borrowed: readOnly ? parentSnapshot?.commit : undefined,
    };
    const workspace = await withCheckoutError({ ...request, worktree }, () =>
      this.deps.worktrees.open(run, own, () => startPoint(own, caller, { ...request, worktree })),
    );
    // A clone lacks the managed files, as they are excluded from git.
    await writeProjectFiles(workspace.directory, this.deps.specs.get(project));
    return workspace;
  }

  /** Falls back to a worktree if a person has uncommitted changes in the project's checkout. */
  private async worktreeIfDirty(
    own: Workspace,
    { avoidsPerson }: CheckoutRequest,
  ): Promise<Checkout['worktree']> {
    await requireNoGitOperation(own.directory);
    const head = await headCommit(own.directory);
    if (head === null) return null;
    await requireFilters(own.directory, head);
    const isTaken = avoidsPerson && (await this.deps.ownership.personalPaths(own)).length > 0;
    return isTaken ? { planBranch: null, branch: null, base: null, headBranch: null } : null;
  }

  /** What a worktree has started from, as a person would name it. */
  async nameOfBase(
    { project, worktree, move: moveSnapshot, lent: parentSnapshot, callerId }: CheckoutRequest,
    commit: string,
  ): Promise<string> {
    const { directory } = this.deps.projects.uncheckedWorkspaceOf(project);
    const named = worktree?.planBranch ?? worktree?.base;
    const branch = worktree?.headBranch ?? (await currentBranch(directory));
    const isAtBranch =
      !moveSnapshot &&
      !parentSnapshot &&
      !callerId &&
      branch !== null &&
      (await resolveCommit(directory, `refs/heads/${branch}`)) === commit;
    return named ?? (isAtBranch ? branch : shortCommit(commit));
  }

  /** Applies a move's snapshot or the latest milestone. Needs the directory's lock. Returns whether files changed. */
  async syncFiles(
    workspace: Workspace & { isWorktree: boolean },
    request: CheckoutRequest,
  ): Promise<boolean> {
    const { runId, placement, move: moveSnapshot, milestone, checksOnly } = request;
    const source = moveSnapshot ?? (workspace.isWorktree ? null : milestone);
    if (!source) return false;

    const backupRef = snapshotRef(runId, `before-${placement}`);
    const hasChanged = await withCheckoutError(request, async () => {
      await fetchCommit(workspace.directory, source);
      if (moveSnapshot) return restoreCheckout(workspace, source, backupRef).then(() => true);
      return checksOnly
        ? requireWorkOf(workspace, source.commit).then(() => false)
        : fastForward(workspace, source, backupRef);
    });
    // So that the run's diff still begins where the run did.
    const start = snapshotRef(runId, 'start');
    if (
      moveSnapshot?.baseCommit &&
      !(await hasCommit(workspace.directory, start)) &&
      (await hasCommit(workspace.directory, moveSnapshot.baseCommit))
    )
      await git(workspace.directory, ['update-ref', start, moveSnapshot.baseCommit]);
    return hasChanged;
  }
}

/** Only what is committed: a person's uncommitted changes stay in their own directory. */
async function startPoint(own: Workspace, caller: Workspace, request: CheckoutRequest): Promise<string> {
  const { directory } = own;
  const planBranch = request.worktree?.planBranch ?? null;
  if (planBranch !== null && (await hasCommit(directory, `refs/heads/${planBranch}`)))
    return git(directory, ['rev-parse', `refs/heads/${planBranch}`]);

  const start = await firstCommit(own, caller, request);
  if (start === null)
    throw new HalError(
      'bad_directory',
      `${directory} has no commit yet, so it can have no worktree.`,
      'Commit something first.',
    );

  if (planBranch === null) return start;
  // First, so that a refusal leaves no branch behind.
  await requireFilters(directory, start);
  await git(directory, ['branch', '--no-track', planBranch, start]);
  return start;
}

async function firstCommit(
  own: Workspace,
  caller: Workspace,
  request: CheckoutRequest,
): Promise<string | null> {
  const { move: moveSnapshot, lent: parentSnapshot, milestone, readOnly, worktree } = request;
  const source = moveSnapshot ?? parentSnapshot;
  if (source) {
    await fetchCommit(own.directory, source);
    // A read-only run sees the parent's uncommitted files. A writer starts from a real commit, so it can be merged.
    return source === parentSnapshot && readOnly ? source.commit : snapshotHead(own.directory, source.commit);
  }
  if (worktree?.base) return resolveBase(own.directory, worktree.base);

  await exportWork(caller.directory);
  if (request.callerId === null) await requireNoGitOperation(own.directory);
  const atStart =
    worktree?.headBranch && (await resolveCommit(own.directory, `refs/heads/${worktree.headBranch}`));
  const head = atStart || (await headCommit(caller.directory));
  if (!milestone) return head;
  await fetchCommit(own.directory, milestone);
  return commitWithMilestone(own, head, milestone);
}

async function withCheckoutError<Value>(
  request: CheckoutRequest,
  work: () => Promise<Value>,
): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalError && error.code !== 'checkout_failed') throw error;
    throw checkoutError(
      request,
      sentence(oneLine(messageOf(error), 700)),
      error instanceof HalError ? error.hint : undefined,
    );
  }
}

function checkoutError(
  { move: moveSnapshot, milestone, worktree, checksOnly }: CheckoutRequest,
  why: string,
  ownHint?: string,
): HalError {
  const failure = (what: string, hint?: string): HalError =>
    new HalError('checkout_failed', `${what}. ${why}`, hint);
  if (moveSnapshot)
    return failure(`The run's files cannot be brought here from node ${moveSnapshot.node}`, MOVE_HINT);
  if (!milestone) return failure("The run's worktree cannot be made", ownHint);

  const commit = shortCommit(milestone.commit);
  if (checksOnly)
    return new HalError('behind_milestone', `This checkout is behind milestone ${commit}. ${why}`);
  return worktree
    ? failure(`The run's worktree cannot start from the latest milestone, ${commit}`, WORKTREE_HINT)
    : failure(`The node cannot fast-forward to the latest milestone, ${commit}`, BEHIND_HINT);
}
