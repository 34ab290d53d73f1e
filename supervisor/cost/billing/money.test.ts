import { expect, test } from '@jest/globals';
import { cents, dollars, toMicroUsd } from './money.js';
import { linesOf } from './reader.js';

test.each([
  ['1.005', 1_005_000],
  [0.1 + 0.2, 300_000],
  ['1.5E-5', 15],
  ['0E-6176', 0],
  [5e-7, 1],
  ['-0.0000005', -1],
  ['12345678.123456', 12_345_678_123_456],
])('%s dollars are %d micro-dollars', (amount, microUsd) => {
  expect(toMicroUsd(dollars.parse(amount))).toBe(microUsd);
});

test.each(['', 'NaN', '1,5', '0x10', '1e99', null, true])('%p is no amount', (amount) => {
  expect(dollars.safeParse(amount).success).toBe(false);
});

test('fractions of a micro-dollar are added up before they are rounded', () => {
  const charge = { day: '2026-03-01', model: null, currency: 'usd', amount: cents.parse('0.00004') };
  expect(linesOf(Array(10).fill(charge))).toEqual([{ day: '2026-03-01', model: null, microUsd: 4 }]);
});
