// Finds work that removing a worktree would lose.
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { readRecordWithSpare, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { WORKTREE_BRANCHES } from '../../../protocol/requests/index.js';
import { listTruncated } from '../../../protocol/text.js';
import {
  git,
  hasCommit,
  ignoredEntries,
  inGitFolder,
  isBuildOutput,
  isWithin,
  listRefs,
  type Workspace,
} from '../git/index.js';
import type { RunFiles } from '../ownership/index.js';
import { isUnpushed } from '../remotes/index.js';
import { readCloneSource } from './clone-source.js';
import { isCloned, submodulesOf } from './clone.js';
import { dropBrokenRefs } from './syncing.js';

/** By path, each ignored file's size and when it was last changed. */
const Ignored = z.record(z.string(), z.string());
type Ignored = z.infer<typeof Ignored>;

const InitialIgnored = z.object({ files: Ignored });

/** Recurses, as git lists only the top of an ignored folder. */
async function* filesAt(workspace: Workspace, path: string): AsyncGenerator<[string, string]> {
  if (isBuildOutput(path) || isWithin(path, workspace.contextFolder)) return;

  const file = join(workspace.directory, path);
  const stats = await lstat(file);
  if (!stats.isDirectory()) return yield [path, `${stats.size} ${stats.mtimeMs}`];
  for (const name of await readdir(file)) yield* filesAt(workspace, `${path}/${name}`);
}

/** The ignored files, without build output. */
async function ignoredIn(workspace: Workspace): Promise<Ignored> {
  const files: [string, string][] = [];
  for (const path of await ignoredEntries(workspace)) {
    for await (const file of filesAt(workspace, path.replace(/\/$/, ''))) files.push(file);
  }
  return Object.fromEntries(files);
}

async function initialIgnoredFile({ directory }: Workspace): Promise<string> {
  return inGitFolder(directory, 'hal-prepared.json');
}

/** Records the ignored files before the first session. Hal and `setup` can recreate those. */
export async function recordInitialIgnored(workspace: Workspace): Promise<void> {
  const file = await initialIgnoredFile(workspace);
  if (readRecordWithSpare(file, InitialIgnored) === undefined)
    writeRecordWithSpare(file, { files: await ignoredIn(workspace) });
}

/** The paths that `recordInitialIgnored` found. */
export async function initialIgnoredPaths(workspace: Workspace): Promise<string[]> {
  return Object.keys(readRecordWithSpare(await initialIgnoredFile(workspace), InitialIgnored)?.files ?? {});
}

async function isMerged(repository: string, commit: string): Promise<boolean> {
  if (!(await hasCommit(repository, commit))) return false;
  const filters = ['--contains', commit, 'refs/heads', 'refs/remotes'];
  const holders = await listRefs(repository, '%(refname)', filters);
  return holders.some((ref) => !ref.startsWith(`refs/heads/${WORKTREE_BRANCHES}`));
}

/** A person has deleted the run's branch, as after a squash merge. */
async function isBranchDeleted(directory: string, head: string): Promise<boolean> {
  const link = readCloneSource(directory);
  return link?.exported === head && !(await hasCommit(link.source, `refs/heads/${link.branch}`));
}

/** Whether a stash or a side branch, here or in a submodule, has commits that would go with the folder. */
async function hasUnexportedCommits(directory: string): Promise<boolean> {
  const source = readCloneSource(directory)?.source;
  if (source !== undefined) {
    await dropBrokenRefs(directory);
    const tips = await git(directory, ['for-each-ref', '--format=%(objectname)', 'refs/heads', 'refs/stash']);
    if ((await git(source, ['cat-file', '--batch-check'], { input: tips })).includes(' missing')) return true;
  }
  for (const path of (await submodulesOf(directory)).keys()) {
    const folder = join(directory, path);
    if (!isCloned(folder)) continue;
    if (
      (!readCloneSource(folder) && (await isUnpushed(folder, 'HEAD'))) ||
      (await hasUnexportedCommits(folder))
    )
      return true;
  }
  return false;
}

/** Why a worktree has to stay, if it has. Its notes are in its run's snapshots. */
export async function reasonToKeep(
  workspace: Workspace & { repository: string; borrowed?: string | undefined },
  head: string | null,
  filesOf: () => Promise<RunFiles>,
): Promise<string | undefined> {
  const isSafe = head === null || head === workspace.borrowed || (await isMerged(workspace.repository, head));
  if (!isSafe && !(await isBranchDeleted(workspace.directory, head)))
    return 'it has commits that are not merged';
  const { own, fixes, suspectedSecrets, skipped } = await filesOf();
  if (own.size > fixes.length || suspectedSecrets.length > 0 || skipped.size > 0)
    return 'it has uncommitted changes';
  if (await hasUnexportedCommits(workspace.directory))
    return 'it has a stash, another branch or a submodule with commits that are nowhere else';

  // With no record, no session has worked there.
  const initial = readRecordWithSpare(await initialIgnoredFile(workspace), InitialIgnored)?.files;
  if (initial === undefined) return undefined;

  const ignored = await ignoredIn(workspace);
  const made = Object.keys(ignored).filter((path) => ignored[path] !== initial[path]);
  return made.length === 0
    ? undefined
    : `it has ignored files that are nowhere else: ${listTruncated(made, 5)}`;
}
