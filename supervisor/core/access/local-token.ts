import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readTextIfPresent, writeAtomically } from '../../../platform/files.js';

/** The token of a supervisor that `halctl up` runs without one in its config. It is made once. */
export function localToken(dataFolder: string): string {
  const file = join(dataFolder, 'token');
  const stored = readTextIfPresent(file)?.trim();
  if (stored) return stored;

  const token = randomBytes(24).toString('hex');
  writeAtomically(file, token);
  return token;
}
