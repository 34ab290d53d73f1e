import { HalError, messageOf } from '../../protocol/errors.js';
import { shortCommit } from '../../protocol/format.js';
import { type Checkout, snapshotRef, WORKTREE_BRANCHES } from '../../protocol/requests.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { type ProjectSpecs, writeProjectFiles } from '../environment/index.js';
import type { Ownership } from '../ownership/index.js';
import {
  commitWith,
  currentBranch,
  fastForward,
  git,
  hasCommit,
  headCommit,
  headUnder,
  obtain,
  type Projects,
  requireFilters,
  requireNothingUnfinished,
  requireWholeHistory,
  requireWorkOf,
  resolveCommit,
  takeOver,
  type Workspace,
} from '../workspace/index.js';
import { exportWork, resolveBase, type Worktrees } from '../worktrees/index.js';
import type { OpenRuns } from './open-runs.js';

const BEHIND_HINT =
  'Mend that, then `halctl resume`. To go on without the milestone, kill the run and `start --force`.';
const WORKTREE_HINT =
  'Get that work into a commit of this checkout, then `halctl resume`. Or start anew with --node, where the milestone was made.';
const MOVE_HINT = 'Mend that, then `halctl resume`. Or send the run elsewhere with `halctl restart --node`.';

export interface Arrival extends Checkout {
  runId: string;
  project: string;
}

/** Gives a run its directory on this node, with the files that it is to begin from. */
export class Checkouts {
  constructor(
    private readonly projects: Projects,
    private readonly worktrees: Worktrees,
    private readonly specs: ProjectSpecs,
    private readonly runs: Pick<OpenRuns, 'placeOf'>,
    private readonly ownership: Pick<Ownership, 'personalPaths'>,
  ) {}

  /** The project's own directory, its caller's, or a worktree. */
  async workspaceFor(arrival: Arrival): Promise<Workspace> {
    const { runId, project, callerId, lent, readOnly, isGuest } = arrival;
    const own = await this.projects.workspaceOf(project);
    const caller = callerId === null ? own : this.runs.placeOf(callerId);
    if (!caller)
      throw new HalError(
        'bad_directory',
        `Run ${callerId}, whose files it needs, is not on this node.`,
        'Delegate again.',
      );
    if (isGuest) return { directory: caller.directory, contextFolder: caller.contextFolder };

    await requireWholeHistory(own.directory);
    const worktree = arrival.worktree ?? (await this.worktreeIfDirty(own, arrival));
    if (!worktree) return own;

    const run = {
      runId,
      project,
      branch: worktree.branch ?? WORKTREE_BRANCHES + runId,
      borrowed: readOnly ? lent?.commit : undefined,
    };
    const workspace = await explaining({ ...arrival, worktree }, () =>
      this.worktrees.open(run, own, () => startPoint(own, caller, { ...arrival, worktree })),
    );
    // git does not bring the files that provisioning keeps out of it.
    await writeProjectFiles(workspace.directory, this.specs.get(project));
    return workspace;
  }

  /** For a run that is to have the project's own directory: a worktree after all, if a person has work there. */
  private async worktreeIfDirty(own: Workspace, { avoidsPerson }: Arrival): Promise<Checkout['worktree']> {
    await requireNothingUnfinished(own.directory);
    const head = await headCommit(own.directory);
    if (head === null) return null;
    await requireFilters(own.directory, head);
    const isTaken = avoidsPerson && (await this.ownership.personalPaths(own)).length > 0;
    return isTaken ? { planBranch: null, branch: null, base: null, headBranch: null } : null;
  }

  /** What a worktree has started from, as a person would name it. */
  async nameOfBase({ project, worktree, move, lent, callerId }: Arrival, commit: string): Promise<string> {
    const { directory } = this.projects.placeOf(project);
    const named = worktree?.planBranch ?? worktree?.base;
    const branch = worktree?.headBranch ?? (await currentBranch(directory));
    const isAtBranch =
      !move &&
      !lent &&
      !callerId &&
      branch !== null &&
      (await resolveCommit(directory, `refs/heads/${branch}`)) === commit;
    return named ?? (isAtBranch ? branch : shortCommit(commit));
  }

  /** Call with the directory locked. Gives whether it has changed the files. */
  async bringFiles(workspace: Workspace & { isWorktree: boolean }, arrival: Arrival): Promise<boolean> {
    const { runId, placement, move, milestone, checksOnly } = arrival;
    const source = move ?? (workspace.isWorktree ? null : milestone);
    if (!source) return false;

    const keepAs = snapshotRef(runId, `before-${placement}`);
    const hasChanged = await explaining(arrival, async () => {
      await obtain(workspace.directory, source);
      if (move) return takeOver(workspace, source, keepAs).then(() => true);
      return checksOnly
        ? requireWorkOf(workspace, source.commit).then(() => false)
        : fastForward(workspace, source, keepAs);
    });
    // So that the run's diff still begins where the run did.
    const start = snapshotRef(runId, 'start');
    if (
      move?.baseCommit &&
      !(await hasCommit(workspace.directory, start)) &&
      (await hasCommit(workspace.directory, move.baseCommit))
    )
      await git(workspace.directory, ['update-ref', start, move.baseCommit]);
    return hasChanged;
  }
}

/** Only what is committed: a person's uncommitted changes stay in their own directory. */
async function startPoint(own: Workspace, caller: Workspace, arrival: Arrival): Promise<string> {
  const { directory } = own;
  const planBranch = arrival.worktree?.planBranch ?? null;
  if (planBranch !== null && (await hasCommit(directory, `refs/heads/${planBranch}`)))
    return git(directory, ['rev-parse', `refs/heads/${planBranch}`]);

  const start = await firstCommit(own, caller, arrival);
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

async function firstCommit(own: Workspace, caller: Workspace, arrival: Arrival): Promise<string | null> {
  const { move, lent, milestone, readOnly, worktree } = arrival;
  const source = move ?? lent;
  if (source) {
    await obtain(own.directory, source);
    // A reader sees what is uncommitted too. A writer's branch has to be fit to merge.
    return source === lent && readOnly ? source.commit : headUnder(own.directory, source.commit);
  }
  if (worktree?.base) return resolveBase(own.directory, worktree.base);

  await exportWork(caller.directory);
  if (arrival.callerId === null) await requireNothingUnfinished(own.directory);
  const atStart =
    worktree?.headBranch && (await resolveCommit(own.directory, `refs/heads/${worktree.headBranch}`));
  const head = atStart || (await headCommit(caller.directory));
  if (!milestone) return head;
  await obtain(own.directory, milestone);
  return commitWith(own, head, milestone);
}

async function explaining<Value>(arrival: Arrival, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalError && error.code !== 'checkout_failed') throw error;
    throw failureOf(
      arrival,
      sentence(oneLine(messageOf(error), 700)),
      error instanceof HalError ? error.hint : undefined,
    );
  }
}

function failureOf(
  { move, milestone, worktree, checksOnly }: Arrival,
  why: string,
  ownHint?: string,
): HalError {
  const failure = (what: string, hint?: string): HalError =>
    new HalError('checkout_failed', `${what}. ${why}`, hint);
  if (move) return failure(`The run's files cannot be brought here from node ${move.node}`, MOVE_HINT);
  if (!milestone) return failure("The run's worktree cannot be made", ownHint);

  const commit = shortCommit(milestone.commit);
  if (checksOnly)
    return new HalError('behind_milestone', `This checkout is behind milestone ${commit}. ${why}`);
  return worktree
    ? failure(`The run's worktree cannot start from the latest milestone, ${commit}`, WORKTREE_HINT)
    : failure(`The node cannot fast-forward to the latest milestone, ${commit}`, BEHIND_HINT);
}
