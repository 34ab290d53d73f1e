import { DAY_MS } from '../../../protocol/durations.js';

/** The provider's clock is not ours. */
const MARGIN_MS = 2000;
/** A weekly limit is the longest that is simply waited out. */
const LONGEST_WAIT_MS = 8 * DAY_MS;
const TRY_AGAIN_MS = 30 * 60_000;
/** A time that is past or near is believed only so often in a row, each time with a longer wait. */
const LEAST_WAITS_MS = [5000, 30_000, 120_000];
const NEAR_MS = 5 * 60_000;

export interface Opening {
  opensAt: number;
  /** False if that is only when Hal tries again. */
  isKnown: boolean;
}

/** When to call a provider again. `failedOpenings` counts how often this limit has outlasted its wait. */
export function openingAfter(resetsAt: string | undefined, failedOpenings: number, now: number): Opening {
  const leftMs = Date.parse(resetsAt ?? '') - now;
  const leastMs = leftMs >= NEAR_MS ? 0 : LEAST_WAITS_MS[failedOpenings];
  if (!(leftMs <= LONGEST_WAIT_MS) || leastMs === undefined)
    return { opensAt: now + TRY_AGAIN_MS, isKnown: false };
  return { opensAt: now + Math.max(leftMs + MARGIN_MS, leastMs), isKnown: true };
}
