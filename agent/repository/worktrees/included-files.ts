// The ignored files that a worktree gets from the project's directory, so that its tests can run.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readTextIfPresent } from '../../../platform/files.js';
import { HalError } from '../../../protocol/errors.js';
import {
  excludeUntracked,
  ignoredEntries,
  isBuildOutput,
  isWithin,
  statOf,
  untrackedPaths,
  type Workspace,
} from '../git/index.js';

const INCLUDE_FILE = '.worktreeinclude';
const MAX_ENV_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 1024 * 1024 * 1024;

async function listedIn(
  patterns: string,
  source: Workspace,
  ignored: string[],
  patternsFile: string,
): Promise<string[]> {
  writeFileSync(patternsFile, patterns);
  // So that a pattern such as `.env` finds nothing in node_modules.
  const unnamed = ignored.filter(
    (top) => top.endsWith('/') && isBuildOutput(top) && !patterns.includes(basename(top)),
  );
  const pathspecs = unnamed.map((top) => `:(exclude,literal)${top}`);
  const matching = ['--ignored', '--exclude-from', patternsFile];
  const listed = await untrackedPaths(source.directory, [...matching, '--', '.', ...pathspecs]);
  return listed.filter((path) => ignored.some((top) => isWithin(path, top.replace(/\/$/, ''))));
}

/** Copies and never links, so that the run's edits cannot reach the person's files. */
export async function copyIncludedFiles(source: Workspace, directory: string): Promise<void> {
  const ignored = await ignoredEntries(source);
  const patterns = readTextIfPresent(join(source.directory, INCLUDE_FILE));
  const sizeOf = (path: string): number => {
    const stats = statSync(join(source.directory, path), { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : NaN;
  };
  const wanted =
    patterns === undefined
      ? ignored.filter((path) => basename(path).startsWith('.env') && sizeOf(path) <= MAX_ENV_BYTES)
      : await listedIn(patterns, source, ignored, join(directory, '.git', 'hal-include'));
  const paths = wanted.filter((path) => sizeOf(path) >= 0 && !statOf(join(directory, path)));

  if (paths.reduce((sum, path) => sum + sizeOf(path), 0) > MAX_TOTAL_BYTES)
    throw new HalError(
      'checkout_failed',
      `What ${INCLUDE_FILE} lists in ${source.directory} is over 1 GB.`,
      'List less there, and have `setup` make the rest. Then `halctl resume`.',
    );
  for (const path of paths)
    await cp(join(source.directory, path), join(directory, path), { dereference: true });

  // The rule that ignores one may be uncommitted, or newer than the worktree's base.
  const visible = new Set(await untrackedPaths(directory, ['--exclude-standard']));
  await excludeUntracked(
    directory,
    paths.filter((path) => visible.has(path)),
  );
}

/** The ignored folders of the project's directory that a worktree has not got. */
export async function missingIgnoredFolders(source: Workspace, directory: string): Promise<string[]> {
  return (await ignoredEntries(source)).filter(
    (path) => path.endsWith('/') && !existsSync(join(directory, path)),
  );
}
