import { expect, test } from '@jest/globals';
import { Pricing } from './config/cost.js';
import { costOf } from './money.js';

test('a price does not lower what a harness tells of a whole turn, unless it says that the model is free', () => {
  const turn = {
    messageId: 'm',
    model: 'a/b',
    tokens: { input: 1000, output: 0 },
    costUsd: 4,
    contextTokens: 1000,
  };
  expect(costOf(turn, Pricing.parse({ prices: { 'a/b': { input: 3, output: 15 } } })).microUsd).toBe(
    4_000_000,
  );
  expect(
    costOf({ ...turn, costUsd: null }, Pricing.parse({ prices: { 'a/b': { input: 3, output: 15 } } }))
      .microUsd,
  ).toBe(3000);
  expect(costOf(turn, Pricing.parse({ prices: { 'a/b': { input: 0, output: 0 } } })).microUsd).toBe(0);
});
