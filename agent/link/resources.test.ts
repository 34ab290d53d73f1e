import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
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
