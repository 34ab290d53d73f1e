import { join } from 'node:path';
import Database from 'better-sqlite3';
import { codeOf, HalError } from '../../../protocol/errors.js';

/** Keeps it from being collected, which would end the lock. */
const held: Database.Database[] = [];

/** Unlike a process id, the kernel's lock on a file also holds between containers that share the folder. */
export function lockAcrossContainers(dataFolder: string): void {
  const db = new Database(join(dataFolder, 'containers.lock'), { timeout: 0 });
  try {
    db.pragma('journal_mode = MEMORY');
    db.exec('BEGIN EXCLUSIVE');
    held.push(db);
  } catch (error) {
    if (codeOf(error) !== 'SQLITE_BUSY') throw error;
    throw new HalError('data_folder_locked', `A hal-supervisor in another container is using ${dataFolder}.`);
  }
}
