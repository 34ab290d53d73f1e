import { expect, test } from '@jest/globals';
import type { Usage } from '../../protocol/events/index.js';
import { ModelRates } from '../harness/model-rates.js';
import { cutOffEvent, toolEvent } from '../harness/session-events.js';
import { UsageEstimator } from './usage-estimator.js';

function session() {
  const estimator = new UsageEstimator('s', new ModelRates());
  const blank = cutOffEvent('s', 'm', 'a/b', 0);
  return {
    estimator,
    told: (usage: Partial<Usage>) =>
      estimator.complete({ ...blank, usage: { ...blank.usage, cutOff: false, ...usage } }),
    cutOff: (known: Partial<Usage> = {}, sessionId = 's') =>
      estimator.complete(cutOffEvent(sessionId, 'm', 'a/b', 0, known)).usage,
    read: (key: string, characters: number) =>
      estimator.observe(
        toolEvent('s', key, { tool: 'read', ok: true, title: '', input: {}, output: 'x'.repeat(characters) }),
      ),
  };
}

test("a call reads the context of the one before, from the cache if that did, at that model's rate", () => {
  const { told, cutOff } = session();
  told({ tokens: { input: 0, output: 100, cacheWrite: 40_000 }, costUsd: 0.1515 });
  told({ tokens: { input: 0, output: 300, cacheRead: 40_000, cacheWrite: 2000 }, costUsd: 0.024 });
  expect(cutOff()).toMatchObject({
    tokens: { input: 0, output: 200, cacheRead: 42_000, cacheWrite: 300 },
    costUsd: 0.016_725,
    cutOff: true,
  });
});

test('where the provider caches by itself, only what is new is read in full', () => {
  const { told, cutOff, read } = session();
  read('first', 39_998);
  told({ tokens: { input: 30_000, output: 100, cacheRead: 10_000 } });
  expect(cutOff().tokens).toEqual({ input: 10_100, output: 100, cacheRead: 40_000 });
});

test("a session's first call is like another session's first, or like a typical one", () => {
  const { told, cutOff } = session();
  expect(cutOff({}, 'new')).toMatchObject({ tokens: { input: 10_000 }, costUsd: null });
  told({ tokens: { input: 700, output: 50 } });
  told({ tokens: { input: 9000, output: 50 } });
  expect(cutOff({}, 'other').tokens.input).toBe(700);
});

test('after a compaction a call reads the instructions and the summary', () => {
  const { estimator, told, cutOff } = session();
  told({ tokens: { input: 8000, output: 100 } });
  told({ tokens: { input: 150_000, output: 2000 } });
  estimator.observe({ kind: 'compacted', sessionId: 's', key: 'compacted/1' });
  expect(cutOff().tokens.input).toBe(10_000);
});

test('with a provider that never tells tokens, the context grows by what the tools give, each once', () => {
  const { cutOff, read } = session();
  const inputs = ['a', 'b', 'c'].map((key) => {
    for (let repeats = 0; repeats < 2; repeats++) read(key, 199_998);
    return cutOff().tokens.input;
  });
  expect(inputs).toEqual([10_000, 60_200, 110_400]);
});

test('a call whose input is known gets only an answer of the usual length', () => {
  const tokens = { input: 50, output: 0, cacheRead: 70_000 };
  expect(session().cutOff({ tokens }).tokens).toEqual({ ...tokens, output: 200 });
});

test("each call of a whole turn is as large as the context, halfway through the turn's growth", () => {
  const { told, cutOff } = session();
  told({ tokens: { input: 100_000, output: 9000, cacheRead: 900_000 }, contextTokens: 50_000 });
  expect(cutOff({ calls: 3 }).tokens).toMatchObject({ input: 15_000, cacheRead: 135_000 });
  expect(cutOff({ calls: 2, contextTokens: 150_000 }).tokens).toMatchObject({
    input: 20_000,
    cacheRead: 180_000,
  });
});
