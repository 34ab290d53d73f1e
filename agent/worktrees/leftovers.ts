// What a worktree holds that would be lost with it.
import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { WORKTREE_BRANCHES } from '../../protocol/requests.js';
import { git, gitPath, looksDirty, treeOf, type Workspace, workTree } from '../workspace/index.js';

/** What builds and tests make again by themselves. */
const REBUILT =
  /^(node_modules|dist|build|out|target|coverage|\.gradle|\.cxx|\.next|\.cache|\.venv|__pycache__|\.\w+_cache|.*\.(o|class|pyc|tsbuildinfo))$/;

/** By path, when each ignored file was last changed. A folder has null. */
const Ignored = z.record(z.string(), z.number().nullable());
type Ignored = z.infer<typeof Ignored>;

async function ignoredIn({ directory }: Workspace): Promise<Ignored> {
  const status = await git(directory, [
    'status',
    '--porcelain',
    '-z',
    '--ignored=matching',
    '--untracked-files=all',
  ]);
  const paths = status.split('\0').flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
  return Object.fromEntries(
    paths.map((path) => [path, path.endsWith('/') ? null : lstatSync(join(directory, path)).mtimeMs]),
  );
}

async function preparedFile({ directory }: Workspace): Promise<string> {
  return gitPath(directory, 'hal-prepared.json');
}

/** Notes, before the first session, what Hal and `setup` have put there. They can do so again. */
export async function notePrepared(workspace: Workspace): Promise<void> {
  const file = await preparedFile(workspace);
  if (readRecord(file, Ignored) === undefined) writeRecord(file, await ignoredIn(workspace));
}

async function isMerged({ directory }: Workspace): Promise<boolean> {
  const holders = await git(directory, [
    'for-each-ref',
    '--format=%(refname)',
    '--contains',
    'HEAD',
    'refs/heads',
    'refs/remotes',
  ]);
  return holders.split('\n').some((ref) => ref !== '' && !ref.startsWith(`refs/heads/${WORKTREE_BRANCHES}`));
}

/** Why a worktree has to stay, if it has. Its notes are in its run's snapshots. */
export async function reasonToKeep(workspace: Workspace): Promise<string | undefined> {
  if (!(await isMerged(workspace))) return 'it has commits that are not merged';
  if ((await looksDirty(workspace)) || (await workTree(workspace)) !== (await treeOf(workspace, 'HEAD')))
    return 'it has uncommitted changes';

  // With no record, no session has worked there.
  const prepared = readRecord(await preparedFile(workspace), Ignored);
  const isOwn = ([path, changedAt]: [string, number | null]): boolean =>
    prepared !== undefined &&
    prepared[path] !== changedAt &&
    !REBUILT.test(basename(path)) &&
    !path.startsWith(`${workspace.contextFolder}/`) &&
    // opencode installs its plugins there.
    !path.startsWith('.opencode/');
  const own = Object.entries(await ignoredIn(workspace)).filter(isOwn);
  return own.length === 0
    ? undefined
    : `it has ignored files that are nowhere else: ${own
        .slice(0, 5)
        .map(([path]) => path)
        .join(', ')}`;
}
