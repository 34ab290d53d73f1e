import { constants, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { canAccess } from '../../../platform/files.js';
import { git, ignoredEntries, isBuildOutput, statOf, type Workspace } from '../git/index.js';
import type { TreeScan } from './tree-scan.js';

const MAX_FILE_BYTES = 10 * 1024 * 1024;
const MAX_TOTAL_BYTES = 100 * 1024 * 1024;
const MAX_FILES = 2000;
const MAX_VISITED = 10_000;
const MAX_OVERSIZED = 2000;

export interface IgnoredFile {
  path: string;
  /** What git lists as ignored: the file itself, or the top of its folder. */
  top: string;
  stats: Stats;
}

/** Lists ignored files breadth-first, so that a top-level `.env` is reached before the limits are. */
export async function ignoredFiles(
  workspace: Workspace,
): Promise<Record<'small' | 'oversized', IgnoredFile[]>> {
  const queue = (await ignoredEntries(workspace)).map((top) => ({ path: top.replace(/\/$/, ''), top }));
  const small: IgnoredFile[] = [];
  const oversized: IgnoredFile[] = [];
  let remainingBytes = MAX_TOTAL_BYTES;
  // Iteration also visits the entries that the loop adds.
  for (const { path, top } of queue) {
    const file = join(workspace.directory, path);
    const stats = isBuildOutput(path) ? undefined : statOf(file);
    if (!stats || !(stats.isDirectory() || stats.isFile() || stats.isSymbolicLink())) continue;

    if (stats.isDirectory() && queue.length < MAX_VISITED) {
      const names = await readdir(file).catch(() => []);
      for (const name of names.slice(0, MAX_VISITED)) queue.push({ path: `${path}/${name}`, top });
    } else if (
      !stats.isDirectory() &&
      stats.size <= Math.min(MAX_FILE_BYTES, remainingBytes) &&
      small.length < MAX_FILES
    ) {
      remainingBytes -= stats.size;
      small.push({ path, top, stats });
    } else if (oversized.push({ path, top, stats }) === MAX_OVERSIZED) break;
  }
  return { small, oversized };
}

/** Pairs of git object id and path, without storing the objects. Skips copies of unignored files, such as a build makes. */
export async function pathsByObjectId(
  { workspace, tree }: TreeScan,
  files: IgnoredFile[],
): Promise<[string, string][]> {
  const { directory } = workspace;
  const paths = files
    .filter(({ path, stats }) => stats.isFile() && canAccess(join(directory, path), constants.R_OK))
    .map(({ path }) => path);
  if (paths.length === 0) return [];
  const input = paths.map((path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`).join('');
  // Status 128: a file was deleted meanwhile.
  const objects = await git(directory, ['hash-object', '--stdin-paths'], { input, okExitCodes: [128] });
  const visible = new Set((await git(directory, ['ls-tree', '-r', tree])).match(/\w+(?=\t)/g));
  return objects
    .split('\n')
    .flatMap((object, index) => (visible.has(object) ? [] : [[object, paths[index] ?? '']]));
}
