// What a worktree holds that would be lost with it.
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { WORKTREE_BRANCHES } from '../../protocol/requests.js';
import {
  git,
  gitPath,
  headCommit,
  looksDirty,
  treeOf,
  type Workspace,
  workTree,
} from '../workspace/index.js';

/** What builds and tests make again by themselves. */
const REBUILT =
  /^(node_modules|dist|build|target|coverage|\.gradle|\.cxx|\.next|\.cache|\.venv|__pycache__|\.\w+_cache|.*\.(o|class|pyc|tsbuildinfo))$/;

/** opencode installs its plugins there. */
const PLUGINS = '.opencode';

/** By path, each ignored file's size and when it was last changed. */
const Ignored = z.record(z.string(), z.string());
type Ignored = z.infer<typeof Ignored>;

const Prepared = z.object({ files: Ignored });

/** git names only the top of an ignored folder, which hides what comes into it. */
async function* filesAt(workspace: Workspace, path: string): AsyncGenerator<[string, string]> {
  if (REBUILT.test(basename(path)) || isWithin(path, workspace.contextFolder) || isWithin(path, PLUGINS))
    return;

  const file = join(workspace.directory, path);
  const stats = await lstat(file);
  if (!stats.isDirectory()) return yield [path, `${stats.size} ${stats.mtimeMs}`];
  for (const name of await readdir(file)) yield* filesAt(workspace, `${path}/${name}`);
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Those that could not be made again. */
async function ignoredIn(workspace: Workspace): Promise<Ignored> {
  const status = await git(workspace.directory, [
    'status',
    '--porcelain',
    '-z',
    '--ignored=matching',
    '--untracked-files=all',
  ]);
  const paths = status.split('\0').flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));

  const files: [string, string][] = [];
  for (const path of paths) {
    for await (const file of filesAt(workspace, path.replace(/\/$/, ''))) files.push(file);
  }
  return Object.fromEntries(files);
}

async function preparedFile({ directory }: Workspace): Promise<string> {
  return gitPath(directory, 'hal-prepared.json');
}

/** Notes, before the first session, what Hal and `setup` have put there. They can do so again. */
export async function notePrepared(workspace: Workspace): Promise<void> {
  const file = await preparedFile(workspace);
  if (readRecord(file, Prepared) === undefined) writeRecord(file, { files: await ignoredIn(workspace) });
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
export async function reasonToKeep(workspace: Workspace, borrowed?: string): Promise<string | undefined> {
  if (!(await isMerged(workspace)) && (await headCommit(workspace.directory)) !== borrowed)
    return 'it has commits that are not merged';
  if ((await looksDirty(workspace)) || (await workTree(workspace)) !== (await treeOf(workspace, 'HEAD')))
    return 'it has uncommitted changes';

  // With no record, no session has worked there.
  const prepared = readRecord(await preparedFile(workspace), Prepared)?.files;
  if (prepared === undefined) return undefined;

  const ignored = await ignoredIn(workspace);
  const own = Object.keys(ignored).filter((path) => ignored[path] !== prepared[path]);
  return own.length === 0
    ? undefined
    : `it has ignored files that are nowhere else: ${own.slice(0, 5).join(', ')}`;
}
