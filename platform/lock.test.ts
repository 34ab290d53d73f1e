import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { thrownBy } from '../test/support/failures.js';
import { scratchFolders } from '../test/support/scratch.js';
import { writeRecord } from './files.js';
import { lockDataFolder, tryLock } from './lock.js';
import { identify } from './processes.js';

const newFolder = scratchFolders();

function take(folder: string) {
  const locking = tryLock(folder);
  if ('heldBy' in locking) throw new Error(`Held by ${locking.heldBy}.`);
  return locking;
}

test('a lock is held until it is released, and an old release does not free it again', () => {
  const folder = newFolder();
  const first = take(folder);
  expect(tryLock(folder)).toEqual({ heldBy: process.pid });

  first.release();
  take(folder);
  first.release();
  expect(tryLock(folder)).toEqual({ heldBy: process.pid });
  expect(readdirSync(folder)).toHaveLength(1);
});

test('a lock is free as soon as its holder dies', async () => {
  const folder = newFolder();
  const holder = spawn('sleep', ['60']);
  writeRecord(join(folder, '9'), identify(Number(holder.pid)));
  const whileAlive = tryLock(folder);
  holder.kill('SIGKILL');
  await once(holder, 'exit');

  expect(whileAlive).toEqual({ heldBy: holder.pid });
  expect(tryLock(folder)).toHaveProperty('release');
  expect(tryLock(folder)).toEqual({ heldBy: process.pid });
});

test("a process that has only inherited the holder's pid does not hold the lock", () => {
  const folder = newFolder();
  writeRecord(join(folder, '1'), { pid: process.pid, startedAt: 'before the reboot' });
  expect(tryLock(folder)).toHaveProperty('release');
});

test('a release does not bring back a folder that was deleted', () => {
  const folder = newFolder();
  const lock = take(folder);
  rmSync(folder, { recursive: true });
  lock.release();
  expect(existsSync(folder)).toBe(false);
});

test('a data folder that is in use, or cannot be made, is refused with the reason', () => {
  const folder = newFolder();
  lockDataFolder(folder, 'hal-agent');
  writeFileSync(join(folder, 'file'), '');

  expect(thrownBy(() => lockDataFolder(folder, 'hal-agent'))).toMatchObject({
    code: 'data_folder_locked',
    message: `Another hal-agent (process ${process.pid}) is using ${folder}.`,
  });
  expect(thrownBy(() => lockDataFolder(join(folder, 'file'), 'hal-agent'))).toMatchObject({
    code: 'storage_failed',
    message: expect.stringContaining('ENOTDIR'),
  });
});
