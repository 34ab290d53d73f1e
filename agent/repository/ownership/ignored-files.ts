import type { Stats } from 'node:fs';
import { access, constants, readdir } from 'node:fs/promises';
import { join } from 'node:path';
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

/** The shallowest first, so that a `.env` comes before all that lies deep in a folder. */
export async function ignoredFiles(
  workspace: Workspace,
): Promise<Record<'small' | 'oversized', IgnoredFile[]>> {
  const queue = (await ignoredEntries(workspace)).map((top) => ({ path: top.replace(/\/$/, ''), top }));
  const small: IgnoredFile[] = [];
  const oversized: IgnoredFile[] = [];
  let room = MAX_TOTAL_BYTES;
  // An array's iterator also visits what is added meanwhile.
  for (const { path, top } of queue) {
    const file = join(workspace.directory, path);
    const stats = isBuildOutput(path) ? undefined : statOf(file);
    if (!stats || !(stats.isDirectory() || stats.isFile() || stats.isSymbolicLink())) continue;

    if (stats.isDirectory() && queue.length < MAX_VISITED) {
      const names = await readdir(file).catch(() => []);
      for (const name of names.slice(0, MAX_VISITED)) queue.push({ path: `${path}/${name}`, top });
    } else if (
      !stats.isDirectory() &&
      stats.size <= Math.min(MAX_FILE_BYTES, room) &&
      small.length < MAX_FILES
    ) {
      room -= stats.size;
      small.push({ path, top, stats });
    } else if (oversized.push({ path, top, stats }) === MAX_OVERSIZED) break;
  }
  return { small, oversized };
}

/**
 * Each path by the object that a copy of the file would be. git stores none of them. One that equals a file which is
 * not ignored, as a build's copy does, has nothing of its own.
 */
export async function pathsByObjectId(
  { workspace, tree }: TreeScan,
  files: IgnoredFile[],
): Promise<[string, string][]> {
  const { directory } = workspace;
  const paths: string[] = [];
  for (const { path } of files.filter(({ stats }) => stats.isFile()))
    await access(join(directory, path), constants.R_OK).then(
      () => paths.push(path),
      () => {},
    );
  if (paths.length === 0) return [];
  const input = paths.map((path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`).join('');
  // A file may go meanwhile.
  const objects = await git(directory, ['hash-object', '--stdin-paths'], { input, okExitCodes: [128] });
  const visible = new Set((await git(directory, ['ls-tree', '-r', tree])).match(/\w+(?=\t)/g));
  return objects
    .split('\n')
    .flatMap((object, index) => (visible.has(object) ? [] : [[object, paths[index] ?? '']]));
}
