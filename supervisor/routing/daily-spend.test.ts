import { afterEach, expect, jest, test } from '@jest/globals';
import { DailySpend } from './daily-spend.js';

afterEach(() => void jest.useRealTimers());

test("the spend begins anew at the zone's midnight, and a late report of yesterday's does not count", () => {
  jest.useFakeTimers({ now: new Date(2030, 2, 9, 23, 59) });
  const stored = [{ sessionId: 's', messageId: 'a', microUsd: 2e6 }];
  const spend = new DailySpend({ costsSince: () => stored.splice(0) });
  const usage = (messageId: string, costUsd: number) => ({
    at: new Date().toISOString(),
    type: 'session.usage',
    sessionId: 's',
    data: { messageId, model: 'm', tokens: { input: 1, output: 1 }, costUsd },
  });

  spend.note(usage('a', 3));
  const late = usage('b', 7);
  expect(spend.now()).toEqual({ day: '2030-03-09', usd: 3 });

  jest.advanceTimersByTime(60_000);
  spend.note(late);
  spend.note(usage('c', 0.5));
  expect(spend.now()).toEqual({ day: '2030-03-10', usd: 0.5 });
});
