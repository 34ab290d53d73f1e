import { lstatSync, statSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { nearestExisting } from '../../../platform/paths.js';
import { shellLine } from '../../../platform/shell.js';
import { withTimeLimit } from '../../../platform/waiting.js';
import { DISK } from '../../../protocol/environment/names.js';
import { type Finding, finding } from '../finding.js';
import type { Prober } from './prober.js';

/** Relative to the home folder. Safe to delete, as their tools refill them. */
const CACHES = [
  '.gradle/caches',
  '.npm/_cacache',
  '.cache/pip',
  '.cache/go-build',
  '.cache/ccache',
  '.cargo/registry/cache',
];

function suggestCleanUp(folder: string, home: string | undefined): string | null {
  const { dev } = statSync(folder);
  const caches = (home ? CACHES.map((cache) => join(home, cache)) : []).filter((cache) => {
    const found = lstatSync(cache, { throwIfNoEntry: false });
    return found?.isDirectory() && found.dev === dev;
  });
  return caches.length > 0 ? shellLine(['rm', '-rf', '--', ...caches]) : null;
}

export async function checkDisk(
  minimumGb: number,
  directory: string,
  { env, timeLimitMs }: Prober,
): Promise<Finding> {
  const subject = { category: 'disk', name: DISK, expected: `${minimumGb} GB free` };
  const folder = nearestExisting(directory);
  const missing = { package: DISK, suggestion: suggestCleanUp(folder, env.HOME), stableActual: 'too little' };
  const space = await withTimeLimit(statfs(folder), timeLimitMs, () => new Error('late')).catch(
    () => undefined,
  );
  if (!space) return finding(subject, 'fail', 'the disk does not answer', { possiblyMissing: missing });

  const freeGb = (space.bavail * space.bsize) / 2 ** 30;
  const actual = `${Math.floor(freeGb * 10) / 10} GB free`;
  if (freeGb >= minimumGb) return finding(subject, 'pass', actual);
  return finding(subject, 'fail', actual, { missing });
}
