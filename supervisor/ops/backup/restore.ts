import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { backupPathOf, writeAtomically } from '../../../platform/files.js';
import { VERSION } from '../../../platform/version.js';
import { HalError, isStorageFailure, messageOf } from '../../../protocol/errors.js';
import type { RestoreResult } from '../../../protocol/ipc.js';
import { oneLine } from '../../../protocol/text.js';
import { DATABASE_FILE, ownCertificateFile } from '../../core/index.js';
import { type BackupMark, unpack } from './archive.js';

const SQLITE_SUFFIXES = ['', '-wal', '-shm'];

/** Verifies a backup, and replaces the database with it. The caller has locked the data folder. */
export async function restoreInto(
  dataFolder: string,
  archive: string,
  force: boolean,
): Promise<RestoreResult> {
  const database = join(dataFolder, DATABASE_FILE);
  const copy = `${database}.restoring`;
  try {
    const { createdAt, certificate } = await unpackAndVerify(archive, copy);
    if (existsSync(database) && !force)
      throw new HalError('data_folder_in_use', `${dataFolder} already has a database.`);

    // One that is there may have replaced a key that leaked.
    const certificateFile = ownCertificateFile(dataFolder);
    if (certificate && !existsSync(certificateFile)) writeAtomically(certificateFile, certificate);

    const keptAs = setAside(database);
    renameSync(copy, database);
    return { dataFolder, backupAt: createdAt, keptAs };
  } finally {
    for (const suffix of SQLITE_SUFFIXES) rmSync(copy + suffix, { force: true });
  }
}

async function unpackAndVerify(archive: string, copy: string): Promise<BackupMark> {
  if (!statSync(archive, { throwIfNoEntry: false })?.isFile())
    throw new HalError(
      'bad_backup',
      `There is no file ${archive}.`,
      'Name one that `halctl backup` has made.',
    );

  const mark = await unpack(archive, copy).catch((error: unknown) => {
    if (isStorageFailure(error)) throw error;
    throw new HalError(
      'bad_backup',
      `${archive} is damaged, or is no backup: ${oneLine(messageOf(error), 200)}.`,
    );
  });
  if (semver.valid(mark.version) && !semver.gt(mark.version, VERSION)) return mark;
  throw new HalError(
    'bad_backup',
    `${archive} is of version ${mark.version}, and this is ${VERSION}.`,
    'Nothing was replaced. Upgrade Hal-o-swarm first.',
  );
}

/** The write-ahead log moves too: it holds the latest commits, and SQLite would apply it to the backup. */
function setAside(database: string): string | null {
  const keptAs = backupPathOf(database);
  for (const suffix of SQLITE_SUFFIXES)
    if (existsSync(database + suffix)) renameSync(database + suffix, keptAs + suffix);
  return existsSync(keptAs) ? keptAs : null;
}
