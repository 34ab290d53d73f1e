import { join, resolve } from 'node:path';
import { findOnPath, isExecutable } from '../../../platform/files.js';
import { cacheFolder } from '../../../platform/paths.js';
import { HalError } from '../../../protocol/errors.js';
import { type InstallOptions, installTemporalCli, PINNED_VERSION } from './cli-install.js';

/** The path of the Temporal CLI: TEMPORAL_CLI, the cache or PATH. Failing those, it is installed once. */
export async function findTemporalCli(options: InstallOptions): Promise<string> {
  const named = process.env.TEMPORAL_CLI;
  if (named) return namedCli(named);

  // The cache comes before PATH, as another version may not read the database that this one wrote.
  const cached = join(cacheFolder(), `temporal-${PINNED_VERSION}`, 'temporal');
  const found = isExecutable(cached) ? cached : findOnPath('temporal');
  if (found !== undefined) return found;

  await installTemporalCli(cached, options);
  return cached;
}

function namedCli(named: string): string {
  const path = named.includes('/') ? resolve(named) : findOnPath(named);
  if (path !== undefined && isExecutable(path)) return path;

  throw new HalError(
    'temporal_unavailable',
    `TEMPORAL_CLI names ${named}, which is not an executable file.`,
    'Point it at the `temporal` program, or unset it to have one found or installed.',
  );
}
