import { join } from 'node:path';
import { excludeUntracked, isTracked, isWithin, stampOf, statOf, untrackedPaths } from '../git/index.js';
import type { OwnershipRecord } from './record.js';

/** Up to this many are excluded by name, so that a file which a session adds beside them stays visible. */
const MAX_LISTED = 500;

/** Hides what `setup` has made from git, so that not even a session's `git add --all` takes it in. */
export async function hideSetupFiles(directory: string, record: OwnershipRecord): Promise<void> {
  const earlier = [...record.uncommitted.keys()];
  const list = async (...flags: string[]): Promise<string[]> =>
    (await untrackedPaths(directory, ['--exclude-standard', ...flags]))
      .map((path) => path.replace(/\/$/, ''))
      .filter((path) => !earlier.some((known) => isWithin(known, path)));

  const files = await list();
  const paths = files.length > MAX_LISTED ? await list('--directory', '--no-empty-directory') : files;
  await excludeUntracked(directory, paths);
  for (const path of paths.slice(0, MAX_LISTED)) {
    const stats = statOf(join(directory, path));
    if (stats?.isFile()) record.setupFiles.set(path, stampOf(stats));
  }
}

/** The untracked setup files that changed since the last scan, such as a lock file. */
export async function changedSetupFiles(
  directory: string,
  { setupFiles }: OwnershipRecord,
): Promise<string[]> {
  const changed: string[] = [];
  for (const [path, stamp] of setupFiles) {
    const stats = statOf(join(directory, path));
    if (!stats || stampOf(stats) === stamp) continue;
    setupFiles.set(path, stampOf(stats));
    if (!(await isTracked(directory, path))) changed.push(path);
  }
  return changed;
}
