import type { Stats } from 'node:fs';
import { access, constants, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { git, ignoredEntries, isRebuilt, statOf, type Workspace } from '../workspace/index.js';
import type { Survey } from './survey.js';

const LARGEST_BYTES = 10 * 1024 * 1024;
const MOST_BYTES = 100 * 1024 * 1024;
const MOST_FILES = 2000;
const MOST_VISITED = 10_000;
const MOST_PASSED_OVER = 2000;

export interface IgnoredFile {
  path: string;
  /** What git lists as ignored: the file itself, or the top of its folder. */
  top: string;
  stats: Stats;
}

/** The shallowest first, so that a `.env` comes before all that lies deep in a folder. */
export async function ignoredFiles(
  workspace: Workspace,
): Promise<Record<'small' | 'passedOver', IgnoredFile[]>> {
  const queue = (await ignoredEntries(workspace)).map((top) => ({ path: top.replace(/\/$/, ''), top }));
  const small: IgnoredFile[] = [];
  const passedOver: IgnoredFile[] = [];
  let room = MOST_BYTES;
  // An array's iterator also visits what is added meanwhile.
  for (const { path, top } of queue) {
    const file = join(workspace.directory, path);
    const stats = isRebuilt(path) ? undefined : statOf(file);
    if (!stats || !(stats.isDirectory() || stats.isFile() || stats.isSymbolicLink())) continue;

    if (stats.isDirectory() && queue.length < MOST_VISITED) {
      const names = await readdir(file).catch(() => []);
      for (const name of names.slice(0, MOST_VISITED)) queue.push({ path: `${path}/${name}`, top });
    } else if (
      !stats.isDirectory() &&
      stats.size <= Math.min(LARGEST_BYTES, room) &&
      small.length < MOST_FILES
    ) {
      room -= stats.size;
      small.push({ path, top, stats });
    } else if (passedOver.push({ path, top, stats }) === MOST_PASSED_OVER) break;
  }
  return { small, passedOver };
}

/**
 * Each path by the object that a copy of the file would be. git stores none of them. One that equals a file which is
 * not ignored, as a build's copy does, has nothing of its own.
 */
export async function byObject(
  { workspace, tree }: Survey,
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
  const objects = await git(directory, ['hash-object', '--stdin-paths'], { input, fine: [128] });
  const visible = new Set((await git(directory, ['ls-tree', '-r', tree])).match(/\w+(?=\t)/g));
  return objects
    .split('\n')
    .flatMap((object, index) => (visible.has(object) ? [] : [[object, paths[index] ?? '']]));
}
