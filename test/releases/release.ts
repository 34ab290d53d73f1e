import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../platform/paths.js';
import { tryLock } from '../../platform/lock.js';

export const RELEASES_FOLDER = packageFile('test/fixtures/releases');

/** Databases and records name their folders, so a machine is unpacked where it was recorded. */
export const MACHINE_ROOT = '/tmp/hal-release';

/** It keeps the folder until this process ends. */
export function emptyMachineRoot() {
  const locking = tryLock(`${MACHINE_ROOT}.lock`);
  if ('heldBy' in locking && locking.heldBy !== process.pid)
    throw new Error(`The process ${locking.heldBy} is using ${MACHINE_ROOT}. Try again when it has ended.`);

  rmSync(MACHINE_ROOT, { recursive: true, force: true });
  mkdirSync(MACHINE_ROOT, { mode: 0o700 });
  return MACHINE_ROOT;
}

/** What `npm run record-release` has kept of one release. */
export class Release {
  constructor(readonly name: string) {}

  static all() {
    return readdirSync(RELEASES_FOLDER).map((name) => new Release(name));
  }

  path(...parts: string[]) {
    return join(RELEASES_FOLDER, this.name, ...parts);
  }

  json(file: string) {
    return JSON.parse(readFileSync(this.path(file), 'utf8'));
  }

  jsonLines(file: string) {
    const lines = readFileSync(this.path(file), 'utf8').trimEnd().split('\n');
    return lines.map((line) => JSON.parse(line));
  }
}
