import { expect, test } from '@jest/globals';
import { inSlices } from './slices.js';

test('a pass that runs out of time goes on at its next step, and begins anew once it has ended', async () => {
  const slice = inSlices(0, () => [0, 5].values());

  expect([await slice(), await slice(), await slice(), await slice()]).toEqual([
    { pruned: 0, hasMore: true },
    { pruned: 5, hasMore: true },
    { pruned: 0, hasMore: false },
    { pruned: 0, hasMore: true },
  ]);
});
