import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { raiseFor, shareOf } from './shares.js';

const USD = 1e6;

test('a share begins small, doubles up to a twentieth, and shrinks near the limit', () => {
  const shares = [0, 0.2, 3.2, 5].map(
    (last) => shareOf([{ limit: 100 * USD, free: 80 * USD }], last * USD) / USD,
  );
  expect(shares).toEqual([0.2, 0.4, 5, 5]);
  expect(
    [4, 0.1, -1].map((free) => shareOf([{ limit: 100 * USD, free: free * USD }], 5 * USD) / USD),
  ).toEqual([2, 0.1, 0]);
});

test('a share never exceeds what any budget has free, and is something whenever all have', () => {
  const headroom = fc.record({
    limit: fc.integer({ min: 1, max: 1e9 }),
    free: fc.integer({ min: -10, max: 1e9 }),
  });
  const holds = fc.property(fc.array(headroom, { minLength: 1 }), fc.nat(), (headrooms, last) => {
    const [share, free] = [shareOf(headrooms, last), Math.min(...headrooms.map((each) => each.free))];
    expect([share <= Math.max(0, free), share > 0]).toEqual([true, free > 0]);
  });
  fc.assert(holds, { seed: 8, numRuns: 300 });
});

test.each([
  [50, 50, 50.3, 25],
  [20, 30, 30, 10],
  [10, 10, 40, 35],
  [0, 0, 0, 0.5],
])('a budget of $%d that stands at $%d with $%d spent is raised by $%d', (base, limit, spent, raise) => {
  expect(raiseFor({ base: base * USD, limit: limit * USD, spent: spent * USD })).toBe(raise * USD);
});
