import { expect, test } from '@jest/globals';
import type { Usage } from '../../protocol/events/index.js';
import { ModelRates } from '../harness/model-rates.js';
import { cutOffEvent } from '../harness/session-events.js';
import { UsageEstimator } from './usage-estimator.js';

function estimateAfter(model: string, earlier: Partial<Usage>[], sessionId = 's', calls = 1) {
  const estimator = new UsageEstimator(new ModelRates());
  const cutOff = cutOffEvent('s', 'm', model, 0);
  for (const usage of earlier)
    estimator.complete({ ...cutOff, usage: { ...cutOff.usage, cutOff: false, ...usage } });
  return estimator.complete({ ...cutOff, sessionId, calls }).usage;
}

test("a call reads the context of the one before, from the cache if that did, at that model's rate", () => {
  const first = { tokens: { input: 0, output: 100, cacheWrite: 40_000 }, costUsd: 0.1515 };
  const second = { tokens: { input: 0, output: 300, cacheRead: 40_000, cacheWrite: 2000 }, costUsd: 0.024 };
  expect(estimateAfter('a/cached', [first, second])).toMatchObject({
    tokens: { input: 300, output: 200, cacheRead: 42_000 },
    costUsd: 0.0165,
    cutOff: true,
  });
});

test("a session's first call is like another session's first, or like a typical one", () => {
  const earlier = [{ tokens: { input: 700, output: 50 } }, { tokens: { input: 9000, output: 50 } }];
  expect(estimateAfter('a/known', earlier, 'other')).toMatchObject({ tokens: { input: 700 }, costUsd: null });
  expect(estimateAfter('a/new', [])).toMatchObject({ tokens: { input: 10_000 }, costUsd: null });
});

test("after a whole turn's usage, each call is as large as the context", () => {
  const turn = { tokens: { input: 100_000, output: 9000, cacheRead: 900_000 }, contextTokens: 50_000 };
  expect(estimateAfter('a/turns', [turn], 's', 3).tokens).toMatchObject({
    input: 15_000,
    cacheRead: 135_000,
  });
});
