import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withTempFolder } from '../../../platform/temp-folder.js';
import { HalError } from '../../../protocol/errors.js';
import { snapshotRef } from '../../../protocol/requests/index.js';
import {
  authorCommit,
  changedPaths,
  currentBranch,
  type FileVersion,
  git,
  hasCommit,
  headCommit,
  inGitFolder,
  outsideContextFolder,
  requireNoGitOperation,
  ScratchIndex,
  splitNul,
  type Workspace,
} from '../git/index.js';
import { requireNoObstacles, unusedRef } from './restore-checkout.js';
import { snapshotHead, takeSnapshot } from './snapshots.js';

interface RollbackOptions {
  runId: string;
  label: string;
  branch: string | null;
  /** See `RunFiles.overrides`. */
  overrides?: Map<string, FileVersion>;
}

/**
 * Takes a snapshot, then restores the files, with the context folder, to the run's start. The run's commits are reverted by a new
 * commit, which is returned. All checks come before the first change, and a repeat changes nothing.
 */
export async function rollBack(
  workspace: Workspace,
  { runId, label, branch, overrides }: RollbackOptions,
): Promise<string | null> {
  const { directory } = workspace;
  const [start, kept] = [snapshotRef(runId, 'start'), snapshotRef(runId, label)];
  await requireNoGitOperation(directory);
  await requireBranch(directory, branch);
  await requireFreeIndex(directory);
  await requireNoObstacles(workspace, start);
  await takeSnapshot(workspace, await unusedRef(directory, kept));
  // So that the run's diff shows what was rejected.
  const end = snapshotRef(runId, 'end');
  if (!(await hasCommit(directory, end))) await takeSnapshot(workspace, end, overrides);

  const spared = await ignoredAt(workspace, start, kept);
  await ScratchIndex.ofFiles(workspace, (index) => index.switchAllTo(start, spared));
  const commit = await undoCommits(
    directory,
    start,
    `Roll back run ${runId}\n\nIts work is kept in ${kept}.`,
  );
  // The rollback has happened by now, and a stale index loses nothing.
  await git(directory, ['reset', '--quiet']).catch(() => {});
  return commit;
}

/** Another branch may hold a person's commits, which are not the run's to undo. */
async function requireBranch(directory: string, branch: string | null): Promise<void> {
  const now = await currentBranch(directory);
  if (branch === null || now === branch) return;
  throw new HalError(
    'checkout_failed',
    `The run began on the branch ${branch}, and ${directory} is now on ${now ?? 'none'}.`,
    `Switch back to ${branch} first.`,
  );
}

async function requireFreeIndex(directory: string): Promise<void> {
  const lock = await inGitFolder(directory, 'index.lock');
  if (existsSync(lock))
    throw new HalError('checkout_failed', `git's index is locked.`, `If no git is at work, delete ${lock}.`);
}

async function undoCommits(directory: string, start: string, message: string): Promise<string | null> {
  const [base, head] = await Promise.all([snapshotHead(directory, start), headCommit(directory)]);
  if (head === null || head === base) return null;

  const tree = await git(directory, base === null ? ['mktree'] : ['rev-parse', `${base}^{tree}`]);
  if (tree === (await git(directory, ['rev-parse', `${head}^{tree}`]))) return head;
  const commit = await authorCommit(directory, tree, [head], message);
  await git(directory, ['update-ref', '-m', 'hal: roll back', 'HEAD', commit, head]);
  return commit;
}

/** Files added since `start` that match its .gitignore rules. They may have been there all along, like a `.env` that the run un-ignored. */
async function ignoredAt(workspace: Workspace, start: string, end: string): Promise<string[]> {
  const { directory } = workspace;
  const added = await changedPaths(directory, [
    '--diff-filter=A',
    start,
    end,
    ...outsideContextFolder(workspace),
  ]);
  const files = splitNul(await git(directory, ['ls-tree', '-r', '-z', '--name-only', start]));
  const rules = files.filter((path) => basename(path) === '.gitignore');

  return withTempFolder('hal-ignore-', async (folder) => {
    for (const path of rules) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), await git(directory, ['cat-file', '-p', `${start}:${path}`]));
    }
    const env = { GIT_DIR: await inGitFolder(directory), GIT_WORK_TREE: folder };
    const options = { env, input: added.join('\0'), okExitCodes: [1] };
    return splitNul(await git(folder, ['check-ignore', '--no-index', '-z', '--stdin'], options));
  });
}
