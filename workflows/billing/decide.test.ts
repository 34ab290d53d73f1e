import { expect, test } from '@jest/globals';
import { reactionTo } from './decide.js';

const HOUR_MS = 3_600_000;
const OUTAGE = { message: '', hint: '', passes: true, retryAfterMs: 0 };

test('what takes a person is reported at once, and left to the next poll', () => {
  expect(reactionTo({ ...OUTAGE, passes: false }, 1, HOUR_MS)).toEqual({
    reports: true,
    waitMs: 0,
    triesAgain: false,
  });
});

test('an outage is reported from the third failure, and tried until the next poll is sooner', () => {
  const reactions = [1, 2, 3, 6, 7].map((failures) => reactionTo(OUTAGE, failures, HOUR_MS));
  expect(reactions).toEqual([
    { reports: false, waitMs: 1000, triesAgain: true },
    { reports: false, waitMs: 4000, triesAgain: true },
    { reports: true, waitMs: 16_000, triesAgain: true },
    { reports: true, waitMs: 1_024_000, triesAgain: true },
    { reports: true, waitMs: 0, triesAgain: false },
  ]);
});

test('retry-after is waited out, also after the last try, and a long one is reported', () => {
  const limited = { ...OUTAGE, retryAfterMs: 90_000 };
  expect(reactionTo(limited, 1, HOUR_MS)).toEqual({ reports: true, waitMs: 90_000, triesAgain: true });
  expect(reactionTo(limited, 3, 1000)).toEqual({ reports: true, waitMs: 90_000, triesAgain: false });
});
