import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, HalError } from '../protocol/errors.js';
import { readRecordOrSetAside } from './damaged-records.js';
import { writeRecord } from './files.js';
import { identify, isAlive, ProcessIdentity } from './processes.js';

export type LockResult = { release(): void } | { heldBy: number };

const Holder = ProcessIdentity.nullable();

/**
 * Takes a lock that is freed when its holder dies. Each taker creates a ticket file with the next number, so two
 * processes that find the same dead holder cannot both succeed.
 */
export function tryLock(folder: string): LockResult {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (;;) {
    const latest = Math.max(0, ...tickets(folder));
    const holder = readRecordOrSetAside(join(folder, String(latest)), Holder);
    if (holder && isAlive(holder)) return { heldBy: holder.pid };

    const mine = latest + 1;
    if (!claim(folder, mine) || tickets(folder).some((ticket) => ticket > mine)) continue;

    for (const name of readdirSync(folder))
      if (parseInt(name, 10) < mine) rmSync(join(folder, name), { force: true });
    return { release: () => release(join(folder, String(mine))) };
  }
}

/** Renames instead of deleting, so that the ticket's number is not reused. That also works on a full disk. */
function release(ticket: string): void {
  if (existsSync(ticket)) renameSync(ticket, `${ticket}.free`);
}

function tickets(folder: string): number[] {
  return readdirSync(folder)
    .map((name) => parseInt(name, 10))
    .filter(Number.isInteger);
}

function claim(folder: string, ticket: number): boolean {
  const tempFile = join(folder, `claim-${process.pid}`);
  writeRecord(tempFile, identify(process.pid) ?? null);
  try {
    linkSync(tempFile, join(folder, String(ticket)));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(tempFile);
  }
}

/** Creates a program's data folder, and locks it until this process ends. */
export function lockDataFolder(folder: string, program: string): void {
  let result: LockResult;
  try {
    result = tryLock(join(folder, 'lock'));
  } catch (error) {
    const reason = codeOf(error) ?? 'an error';
    throw new HalError(
      'storage_failed',
      `Cannot write to ${folder} (${reason}).`,
      'Mend that, or set another `data_dir`.',
    );
  }
  if ('heldBy' in result) {
    throw new HalError(
      'data_folder_locked',
      `Another ${program} (process ${result.heldBy}) is using ${folder}.`,
    );
  }
}
