import { expect, jest, test } from '@jest/globals';
import { backoffMs, pause, pollFor } from './waiting.js';

const HOUR_MS = 3_600_000;

test('an abort ends a pause without an error', async () => {
  const stop = new AbortController();
  const paused = pause(HOUR_MS, stop.signal);
  stop.abort();

  await expect(paused).resolves.toBeUndefined();
  await expect(pause(HOUR_MS, stop.signal)).resolves.toBeUndefined();
});

test('pollFor gives the first truthy answer', async () => {
  const answers = [undefined, false, 'ready', 'later'];
  expect(await pollFor(async () => answers.shift(), { timeoutMs: Infinity, intervalMs: 1 })).toBe('ready');
});

test('pollFor asks once even with no time', async () => {
  const probe = jest.fn(() => false);
  expect(await pollFor(probe, { timeoutMs: 0 })).toBeUndefined();
  expect(probe).toHaveBeenCalledTimes(1);
});

test('pollFor gives up when its signal aborts', async () => {
  const stop = new AbortController();
  const options = { timeoutMs: Infinity, intervalMs: HOUR_MS, signal: stop.signal };
  expect(await pollFor(() => stop.abort(), options)).toBeUndefined();
});

test.each([
  [0, 100, 200],
  [1, 200, 400],
  [4, 1600, 3200],
  [5, 2000, 4000],
  [5000, 2000, 4000],
])('the backoff after %d failures is from %d to %d ms', (failures, least, most) => {
  const range = [0, 1].map((chance) => backoffMs(failures, { firstMs: 200, ceilingMs: 4000 }, () => chance));
  expect(range).toEqual([least, most]);
});
