import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { scratchFolders } from '../../test/support/scratch.js';
import { isNearlyFull, ResourceMeter } from './resources.js';

const newFolder = scratchFolders();

test('a disk is nearly full below 500 MB, unless it reports no size', () => {
  const disk = (blocks: number, bavail: number) => isNearlyFull({ blocks, bavail, bsize: 2 ** 20 });
  expect([disk(9000, 499), disk(9000, 500), disk(0, 0)]).toEqual([true, false, false]);
});

test('a data folder that takes no write is an alert until it does', async () => {
  const folder = join(newFolder(), 'agent');
  const meter = new ResourceMeter([], folder);
  await meter.refreshDisk();
  expect(meter.alerts).toMatchObject([{ key: 'disk', message: expect.stringContaining(folder) }]);

  mkdirSync(folder);
  await meter.refreshDisk();
  expect(meter.alerts).toEqual([]);
});

test('a request that finds no room is an alert for as long as it keeps failing', () => {
  const meter = new ResourceMeter([], newFolder());
  const error = { code: 'storage_failed', message: 'The quota is used up.', hint: 'Free some space.' };
  meter.noteResult({ type: 'result', key: 'k', ok: false, error });
  expect(meter.alerts).toEqual([{ key: 'disk', message: error.message, hint: error.hint }]);

  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  expect(meter.alerts).toEqual([]);
  clock.mockRestore();
});
