// Updates a checkout to a milestone, or to a snapshot from another node.
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Source } from '../../../protocol/requests/index.js';
import {
  currentBranch,
  git,
  hasCommit,
  headCommit,
  isAncestor,
  isCheckedOut,
  requireNoGitOperation,
  ScratchIndex,
  succeeds,
  type Workspace,
} from '../git/index.js';
import { ignoredFilesInTheWay } from './ignored-in-the-way.js';
import { missingWork } from './missing-work.js';
import { snapshotHead, takeSnapshot, treeOf, workTree } from './snapshots.js';

/** The last snapshot that this checkout pushed or fetched. Files that match it are safe to overwrite. */
const LAST_TRANSFER_REF = 'refs/worktree/hal/carried';

export async function markTransferred({ directory }: Workspace, commit: string): Promise<void> {
  await git(directory, ['update-ref', LAST_TRANSFER_REF, commit]);
}

function checkoutFailed(why: string): HalError {
  return new HalError('checkout_failed', why);
}

/** Returns false, and changes nothing, if the checkout is already at or past the milestone. */
export async function fastForward(
  workspace: Workspace,
  milestone: Source,
  backupRef: string,
): Promise<boolean> {
  const { directory } = workspace;
  const [head, wanted] = await Promise.all([
    headCommit(directory),
    snapshotHead(directory, milestone.commit),
  ]);
  const hasCommits = head !== null && wanted !== null && (await isAncestor(directory, wanted, head));
  if (hasCommits && wanted === milestone.commit) return false;
  if (hasCommits && head !== wanted) return requireWorkOf(workspace, milestone.commit).then(() => false);

  const branch = await currentBranch(directory);
  if (milestone.branch !== null && branch !== milestone.branch)
    throw checkoutFailed(
      `${directory} is on ${branch ?? 'a detached HEAD'}, and not on ${milestone.branch}.`,
    );
  await restoreCheckout(workspace, { ...milestone, branch }, backupRef);
  return true;
}

/** Throws unless the working tree contains the commit's changes. */
export async function requireWorkOf(workspace: Workspace, commit: string): Promise<void> {
  const [head, files] = await Promise.all([headCommit(workspace.directory), workTree(workspace)]);
  const missing = await missingWork(workspace, commit, { head, files });
  if (missing.length > 0)
    throw checkoutFailed(`${workspace.directory} lacks its changes to ${missing.join(', ')}.`);
}

/** The commit for a worktree that has both the checkout's commits and the milestone's work. */
export async function commitWithMilestone(
  workspace: Workspace,
  head: string | null,
  milestone: Source,
): Promise<string | null> {
  const { directory } = workspace;
  const wanted = await snapshotHead(directory, milestone.commit);
  const isBehind = head === null || (wanted !== null && (await isAncestor(directory, head, wanted)));
  const start = isBehind ? wanted : head;
  if (start === null) return null;

  const missing = (await missingWork(workspace, milestone.commit, { head: start, files: start })).join(', ');
  if (missing === '') return start;
  throw checkoutFailed(
    isBehind
      ? `Its changes to ${missing} were left uncommitted on node ${milestone.node}.`
      : `${directory} has commits of its own, which lack its changes to ${missing}.`,
  );
}

/**
 * Restores a commit's branch, history, files and notes into the checkout. A snapshot's own changes stay uncommitted.
 * All checks come before the first change, and a repeat changes nothing.
 */
export async function restoreCheckout(
  workspace: Workspace,
  source: Source,
  backupRef: string,
): Promise<void> {
  const { directory } = workspace;
  const { commit, branch } = source;
  const wanted = await snapshotHead(directory, commit);
  await requireNoGitOperation(directory);
  await requireBranchCanFollow(directory, source, wanted);
  await requireNothingToLose(workspace, commit);
  await requireNoObstacles(workspace, commit);

  await takeSnapshot(workspace, await unusedRef(directory, backupRef));
  await switchFilesTo(workspace, commit);
  await pointHeadAt(directory, branch, wanted);
  await markTransferred(workspace, commit);
}

async function requireBranchCanFollow(
  directory: string,
  { commit, branch }: Source,
  wanted: string | null,
): Promise<void> {
  const isSwitch = branch !== (await currentBranch(directory));
  if (isSwitch && branch !== null && (await isCheckedOut(directory, branch)))
    throw checkoutFailed(`${branch} is checked out in another worktree of ${directory}.`);
  // Detaching leaves every branch where it is.
  if (isSwitch && branch === null && wanted !== null) return;

  const tip = isSwitch && wanted !== null ? `refs/heads/${branch}` : 'HEAD';
  if (!(await hasCommit(directory, tip))) return;
  if (wanted === null || !(await isAncestor(directory, tip, wanted)))
    throw checkoutFailed(
      `${directory} has commits${isSwitch ? ` on ${branch}` : ''} that ${shortCommit(commit)} lacks.`,
    );
}

async function requireNothingToLose(workspace: Workspace, commit: string): Promise<void> {
  const tree = await workTree(workspace);
  for (const known of ['HEAD', LAST_TRANSFER_REF, commit])
    if (tree === (await treeOf(workspace, known))) return;
  throw checkoutFailed(`${workspace.directory} has uncommitted changes.`);
}

export async function requireNoObstacles(workspace: Workspace, commit: string): Promise<void> {
  const paths = await ignoredFilesInTheWay(workspace, await treeOf(workspace, commit));
  if (paths.length > 0)
    throw checkoutFailed(
      `Ignored files in ${workspace.directory} would be overwritten: ${paths.slice(0, 10).join(', ')}.`,
    );
}

/** Adds a number if the ref exists, so that an earlier attempt's snapshot is kept. */
export async function unusedRef(directory: string, ref: string): Promise<string> {
  let name = ref;
  for (let number = 2; await hasCommit(directory, name); number++) name = `${ref}-${number}`;
  return name;
}

async function switchFilesTo(workspace: Workspace, commit: string): Promise<void> {
  const { directory, contextFolder } = workspace;
  const tree = await treeOf(workspace, commit);
  await ScratchIndex.ofFiles(workspace, (index) => index.switchFilesTo(tree));

  if (!(await succeeds(directory, ['cat-file', '-e', `${commit}:${contextFolder}`]))) return;
  await git(directory, [
    'restore',
    '--overlay',
    '--worktree',
    `--source=${commit}`,
    '--',
    `:(literal)${contextFolder}`,
  ]);
}

/** Unlike `git switch`, this touches no file. */
async function pointHeadAt(directory: string, branch: string | null, commit: string | null): Promise<void> {
  if (branch !== null) await git(directory, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  if (commit === null) return;

  if (branch === null) await git(directory, ['update-ref', '--no-deref', 'HEAD', commit]);
  await git(directory, ['reset', '--quiet', '--mixed', commit]);
}
