import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { ActivityClock } from './activity-clock.js';
import { timeoutSignal, watchForSleep } from './awake-clock.js';
import { pollFor, withTimeLimit } from './waiting.js';

const MINUTE_MS = 60_000;
let skippedMs = 0;

/** As on macOS: the clock has run on, and each timer that is due fires at once. */
async function sleepFor(milliseconds: number) {
  skippedMs += milliseconds;
  const awake = Date.now();
  // No tick sees time pass in between.
  const frozen = jest.spyOn(performance, 'now').mockReturnValue(awake + skippedMs);
  await jest.runOnlyPendingTimersAsync();
  skippedMs -= Date.now() - awake;
  frozen.mockImplementation(() => Date.now() + skippedMs);
}

beforeAll(() => {
  jest.useFakeTimers({ now: 0 });
  jest.spyOn(performance, 'now').mockImplementation(() => Date.now() + skippedMs);
  watchForSleep();
});
afterAll(() => void jest.useRealTimers());

test('a night of sleep is no silence, and runs down no time limit', async () => {
  const over: string[] = [];
  const pulse = new ActivityClock();
  timeoutSignal(MINUTE_MS).addEventListener('abort', () => over.push('signal'));
  void pollFor(() => false, { timeoutMs: MINUTE_MS }).then(() => over.push('poll'));
  withTimeLimit(new Promise(() => {}), MINUTE_MS, () => new Error()).catch(() => over.push('limit'));

  await jest.advanceTimersByTimeAsync(30_000);
  await sleepFor(480 * MINUTE_MS);
  await jest.advanceTimersByTimeAsync(20_000);
  expect([over, pulse.quietMs]).toEqual([[], 51_000]);

  await jest.advanceTimersByTimeAsync(10_000);
  expect(over.toSorted()).toEqual(['limit', 'poll', 'signal']);
});
