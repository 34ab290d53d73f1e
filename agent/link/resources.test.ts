import { expect, test } from '@jest/globals';
import { isNearlyFull } from './resources.js';

test('a disk is nearly full below 500 MB, unless it reports no size', () => {
  const disk = (blocks: number, bavail: number) => isNearlyFull({ blocks, bavail, bsize: 2 ** 20 });
  expect([disk(9000, 499), disk(9000, 500), disk(0, 0)]).toEqual([true, false, false]);
});
