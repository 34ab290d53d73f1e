// A backup is the database, gzipped, with one more table that marks it as such.

import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import Database from 'better-sqlite3';
import * as z from 'zod';
import type { Store } from '../../core/index.js';

const Mark = z.object({
  createdAt: z.iso.datetime(),
  version: z.string(),
  /** The supervisor's own, with its key: the nodes trust no other. */
  certificate: z.string().nullish(),
});
export type BackupMark = z.infer<typeof Mark>;

const SELECT_MARK = 'SELECT *, created_at AS createdAt FROM backup_mark';
const HAS_MARK = "SELECT 1 FROM sqlite_master WHERE name = 'backup_mark'";

/** Writes the archive of a copy of the database, which it changes. */
export async function pack(copy: string, mark: BackupMark, archive: string): Promise<void> {
  const db = new Database(copy);
  try {
    db.pragma('journal_mode = DELETE');
    db.exec('CREATE TABLE backup_mark (created_at TEXT NOT NULL, version TEXT NOT NULL, certificate TEXT)');
    db.prepare('INSERT INTO backup_mark VALUES (@createdAt, @version, @certificate)').run(mark);
  } finally {
    db.close();
  }
  await pipeline(
    createReadStream(copy),
    createGzip(),
    createWriteStream(archive, { mode: 0o600, flush: true }),
  );
}

/** gzip's checksum finds a file that was changed or cut, and SQLite a database that was unsound when it was copied. */
export async function unpack(archive: string, copy: string): Promise<BackupMark> {
  await pipeline(
    createReadStream(archive),
    createGunzip(),
    createWriteStream(copy, { mode: 0o600, flush: true }),
  );

  const db = new Database(copy, { readonly: true });
  try {
    const verdict = db.pragma('integrity_check(1)', { simple: true });
    if (verdict !== 'ok') throw new Error(String(verdict));
    if (!db.prepare(HAS_MARK).get()) throw new Error('`halctl backup` did not make it');
    return Mark.parse(db.prepare(SELECT_MARK).get());
  } finally {
    db.close();
  }
}

/** If the database is a backup, however it was put in place, this removes the mark. Call inside a transaction. */
export function takeBackupMark(store: Store): BackupMark | undefined {
  if (!store.statement<unknown>(HAS_MARK).get()) return undefined;
  const mark = Mark.parse(store.statement<unknown>(SELECT_MARK).get());
  store.statement('DROP TABLE backup_mark').run();
  return mark;
}
