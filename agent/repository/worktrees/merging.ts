import { HalError, messageOf } from '../../../protocol/errors.js';
import type { Merge } from '../../../protocol/requests/index.js';
import { shorten } from '../../../protocol/text.js';
import {
  authorCommit,
  git,
  identityFor,
  isAncestor,
  isCheckedOut,
  splitNul,
  succeeds,
  tryGit,
  type Workspace,
} from '../git/index.js';
import { treeOf, treeWithNotesOf } from '../snapshots/index.js';
import { exportWork, importBranches, repositoryOf } from './syncing.js';

const MAX_LISTED = 50;
/** The repository's hooks run in it. */
const MERGE_LIMIT_MS = 8 * 60_000;

async function resolve(directory: string, name: string): Promise<string> {
  return git(directory, ['rev-parse', '--verify', `${name}^{commit}`]);
}

function conflictIn(files: string[]): Merge {
  return { outcome: 'conflict', files: files.slice(0, MAX_LISTED) };
}

/** The files in which the markers of an earlier conflict with the branch were committed. */
async function markedConflicts(directory: string, commit: string, branch: string): Promise<string[]> {
  const found = await tryGit(directory, ['grep', '-lz', '-e', `^>>>>>>> ${branch}`, commit]);
  return splitNul(found ?? '').map((name) => name.slice(commit.length + 1));
}

/** Merges a plan's branch into the worktree. Idempotent. */
export async function mergeBranch(
  workspace: Workspace,
  { branch, commit, env }: { branch: string; commit: string; env: NodeJS.ProcessEnv },
): Promise<Merge> {
  const { directory } = workspace;
  if (!(await isAncestor(directory, commit, 'HEAD')))
    return { outcome: 'refused', why: 'Your branch does not have the commit that was checked.' };
  const marked = await markedConflicts(directory, commit, branch);
  if (marked.length > 0) return conflictIn(marked);

  await importBranches(directory, branch);
  const tipCommit = await resolve(directory, `refs/heads/${branch}`);
  try {
    await git(
      directory,
      ['merge', '--ff', '--commit', '--no-squash', '--no-edit', '--no-autostash', branch],
      {
        env: { ...env, ...(await identityFor(directory)) },
        timeoutMs: MERGE_LIMIT_MS,
      },
    );
  } catch (error) {
    const files = splitNul(await git(directory, ['diff', '--name-only', '-z', '--diff-filter=U']));
    return files.length > 0
      ? conflictIn(files)
      : { outcome: 'refused', why: shorten(messageOf(error), 2000) };
  }
  const merged = await resolve(directory, 'HEAD');
  const needsVerify = (await treeOf(workspace, merged)) !== (await treeOf(workspace, commit));
  return { outcome: 'merged', commit: merged, tipCommit, needsVerify };
}

/** Commits the merge to the plan's branch. That keeps its own notes, which would conflict between all tasks. */
export async function land(
  worktree: Workspace,
  merge: { branch: string; commit: string; tipCommit: string; message: string },
): Promise<boolean> {
  await exportWork(worktree.directory);
  const directory = repositoryOf(worktree.directory);
  const { branch, commit, tipCommit, message } = merge;
  const ref = `refs/heads/${branch}`;
  if (await isAncestor(directory, commit, ref)) return true;

  if (await isCheckedOut(directory, branch)) {
    const hint = 'Switch that checkout to another branch, then `halctl resume`.';
    throw new HalError(
      'checkout_failed',
      `${branch} is checked out, so a merge would change it under somebody's hands.`,
      hint,
    );
  }
  const tree = await treeWithNotesOf({ ...worktree, directory }, commit, tipCommit);
  const landed = await authorCommit(directory, tree, [tipCommit, commit], message);
  return succeeds(directory, ['update-ref', ref, landed, tipCommit]);
}
