// Brings a checkout to the state that another one was in.
import { HalError } from '../../protocol/errors.js';
import { shortCommit } from '../../protocol/format.js';
import type { Source } from '../../protocol/requests.js';
import { hasCommit } from './diff.js';
import { currentBranch, git, headCommit, isAncestor, succeeds } from './git.js';
import { obstaclesTo } from './obstacles.js';
import { ScratchIndex } from './scratch-index.js';
import { headUnder, takeSnapshot, treeOf, workTree } from './snapshots.js';
import type { Workspace } from './workspace.js';

/** The last snapshot that went from this checkout to a remote, or came from one. Files that equal it are safe elsewhere. */
const CARRIED = 'refs/worktree/hal/carried';

export async function markCarried({ directory }: Workspace, commit: string): Promise<void> {
  await git(directory, ['update-ref', CARRIED, commit]);
}

function refusal(why: string): HalError {
  return new HalError('checkout_failed', why);
}

/** Does nothing to a checkout that is there already, or has gone further. */
export async function fastForward(workspace: Workspace, milestone: Source, keepAs: string): Promise<void> {
  const { directory } = workspace;
  const [head, wanted] = await Promise.all([headCommit(directory), headUnder(directory, milestone.commit)]);
  const hasCommits = head !== null && wanted !== null && (await isAncestor(directory, wanted, head));
  if (hasCommits && (head !== wanted || wanted === milestone.commit)) return;

  const branch = await currentBranch(directory);
  if (milestone.branch !== null && branch !== milestone.branch)
    throw refusal(`${directory} is on ${branch ?? 'a detached HEAD'}, and not on ${milestone.branch}.`);
  await bringTo(workspace, milestone.commit, keepAs);
}

/** For a run that a person has moved here: its branch, its commits, its uncommitted files and its notes. */
export async function takeOver(
  workspace: Workspace,
  { commit, branch }: Source,
  keepAs: string,
): Promise<void> {
  const { directory } = workspace;
  if (branch !== (await currentBranch(directory))) {
    await requireNothingToLose(workspace, commit);
    const start = (await headUnder(directory, commit)) ?? 'HEAD';
    const exists = branch !== null && (await hasCommit(directory, `refs/heads/${branch}`));
    const target =
      branch === null ? ['--detach', start] : exists ? [branch] : ['--no-track', '--create', branch, start];
    await requireNoObstacles(workspace, exists ? `refs/heads/${branch}` : start);
    await git(directory, ['switch', '--discard-changes', ...target]);
  }
  await bringTo(workspace, commit, keepAs);
}

async function requireNothingToLose(workspace: Workspace, commit: string): Promise<void> {
  const tree = await workTree(workspace);
  for (const known of ['HEAD', CARRIED, commit]) if (tree === (await treeOf(workspace, known))) return;
  throw refusal(`${workspace.directory} has uncommitted changes.`);
}

async function requireNoObstacles(workspace: Workspace, commit: string): Promise<void> {
  const paths = await obstaclesTo(workspace, await treeOf(workspace, commit));
  if (paths.length > 0)
    throw refusal(
      `Ignored files in ${workspace.directory} would be overwritten: ${paths.slice(0, 10).join(', ')}.`,
    );
}

/** What a snapshot holds beyond its parent stays uncommitted. A repeat changes nothing more. */
async function bringTo(workspace: Workspace, commit: string, keepAs: string): Promise<void> {
  const { directory, contextFolder } = workspace;
  const [head, wanted] = await Promise.all([headCommit(directory), headUnder(directory, commit)]);
  if (head !== null && (wanted === null || !(await isAncestor(directory, head, wanted))))
    throw refusal(`${directory} has commits that ${shortCommit(commit)} lacks.`);
  await requireNothingToLose(workspace, commit);
  await requireNoObstacles(workspace, commit);

  if (!(await hasCommit(directory, keepAs))) await takeSnapshot(workspace, keepAs);
  const tree = await treeOf(workspace, commit);
  await ScratchIndex.ofFiles(workspace, (index) => index.switchFilesTo(tree));
  if (await succeeds(directory, ['cat-file', '-e', `${commit}:${contextFolder}`]))
    await git(directory, [
      'restore',
      '--overlay',
      '--worktree',
      `--source=${commit}`,
      '--',
      `:(literal)${contextFolder}`,
    ]);
  if (wanted !== null) await git(directory, ['reset', '--quiet', '--mixed', wanted]);
  await markCarried(workspace, commit);
}
