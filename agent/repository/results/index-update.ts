// After a commit through a scratch index, the real one still has the old files. A person's next commit would undo Hal's.
import { rm } from 'node:fs/promises';
import pRetry from 'p-retry';
import * as z from 'zod';
import { readRecordWithSpare, spareOf, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { changedPaths, emptyTree, git, headCommit, inGitFolder } from '../git/index.js';

/** HEAD before the commit. */
const Pending = z.object({ head: z.string().nullable() });

async function fileOf(directory: string): Promise<string> {
  return inGitFolder(directory, 'hal-index-update.json');
}

/** Finishes an update that a crash or a locked index interrupted, if there is one. */
export async function finishIndexUpdate(directory: string): Promise<void> {
  const file = await fileOf(directory);
  const pending = readRecordWithSpare(file, Pending);
  if (!pending) return;

  const head = await headCommit(directory);
  const range = [pending.head ?? (await emptyTree(directory)), head ?? (await emptyTree(directory))];
  const paths = await changedPaths(directory, ['--no-renames', '--ignore-submodules=none', ...range]);
  const input = paths.join('\0');
  const reset = ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'];
  // Retries, as an editor's `git status` holds the index lock briefly.
  if (input !== '') await pRetry(() => git(directory, reset, { input }), { retries: 6, minTimeout: 100 });
  for (const path of [file, spareOf(file)]) await rm(path, { force: true });
}

export async function withIndexUpdate<Value>(
  directory: string,
  head: string | null,
  commit: () => Promise<Value>,
): Promise<Value> {
  writeRecordWithSpare(await fileOf(directory), { head });
  return commit().finally(() => finishIndexUpdate(directory));
}
