import {
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Mutex } from 'async-mutex';
import { sha256OfFile } from '../../../platform/files.js';
import { VERSION } from '../../../platform/version.js';
import { type Backup, backupCommand, type Input } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { backupDownload } from '../../../protocol/http/downloads.js';
import { type Capability, DATABASE_FILE, prepareThenHandle } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';
import { pack } from './archive.js';

const KEPT_BACKUPS = 3;
const NAME = /^hal-[\dTZ-]+\.db\.gz$/;

/** Makes backups in the data folder, keeps the newest few, and hands them out. */
export function createBackups({ store, dataFolder, ownCertificate }: RunServices): Capability {
  const folder = join(dataFolder, 'backups');
  const drafts = join(folder, 'drafts');
  const mutex = new Mutex();

  async function make(): Promise<Backup> {
    const createdAt = new Date().toISOString();
    const name = `hal-${createdAt.replace(/[:.]/g, '-')}.db.gz`;
    const [copy, draft, path] = [join(drafts, 'hal.db'), join(drafts, name), join(folder, name)];

    // A crash may have left some.
    await rm(drafts, { recursive: true, force: true });
    mkdirSync(drafts, { recursive: true, mode: 0o700 });
    try {
      requireDiskSpace(dataFolder);
      await store.copyTo(copy);
      await pack(copy, { createdAt, version: VERSION, certificate: ownCertificate?.pem ?? null }, draft);
      renameSync(draft, path);
    } finally {
      await rm(drafts, { recursive: true, force: true });
    }

    for (const old of readdirSync(folder)
      .filter((file) => NAME.test(file))
      .toSorted()
      .slice(0, -KEPT_BACKUPS))
      if (old !== name) await rm(join(folder, old));
    return { name, path, bytes: statSync(path).size, sha256: await sha256OfFile(path), createdAt };
  }

  async function read({ name }: Input): Promise<Readable> {
    if (typeof name === 'string' && NAME.test(name) && existsSync(join(folder, name)))
      return createReadStream(join(folder, name));
    throw new HalError(
      'unknown_backup',
      `There is no such backup. The supervisor keeps its newest ${KEPT_BACKUPS}.`,
    );
  }

  const backup = prepareThenHandle(backupCommand, async () => {
    const made = await mutex.runExclusive(make);
    return () => made;
  });
  return { commands: [backup], downloads: [{ download: backupDownload, read }] };
}

/** A backup that filled the disk would stop the hub. It takes a copy and an archive, which is much smaller. */
function requireDiskSpace(dataFolder: string): void {
  const sizeOf = (name: string): number =>
    statSync(join(dataFolder, name), { throwIfNoEntry: false })?.size ?? 0;
  const needed = 2 * (sizeOf(DATABASE_FILE) + sizeOf(`${DATABASE_FILE}-wal`));
  const { bavail, bsize } = statfsSync(dataFolder);
  if (bavail * bsize < needed)
    throw new HalError(
      'storage_failed',
      `A backup needs ${Math.ceil(needed / 1e6)} MB free in ${dataFolder}.`,
    );
}
