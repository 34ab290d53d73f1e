import type { BillProblem } from '../../activities/index.js';
import { exponentialMs } from '../../protocol/temporal/index.js';

/** A hiccup is not worth an alert. */
const ALARMING_FAILURES = 3;
const ALARMING_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;
const MOST_FAILURES = 8;

export interface Reaction {
  reports: boolean;
  waitMs: number;
  /** If not, the Schedule's next poll is the next try. */
  triesAgain: boolean;
}

/** What to do after the nth failure in a row. */
export function reactionTo(problem: BillProblem, failures: number, everyMs: number): Reaction {
  if (!problem.passes) return { reports: true, waitMs: 0, triesAgain: false };

  const askedMs = Math.min(problem.retryAfterMs, LONGEST_WAIT_MS);
  const backoffMs = exponentialMs(failures - 1, { firstMs: 1000, ceilingMs: LONGEST_WAIT_MS, factor: 4 });
  const isAlarming = failures >= ALARMING_FAILURES;
  const triesAgain = !isAlarming || (backoffMs < everyMs && failures < MOST_FAILURES);
  return {
    reports: isAlarming || askedMs >= ALARMING_WAIT_MS,
    // The last wait counts too: the Schedule skips its polls while this workflow is open.
    waitMs: triesAgain ? Math.max(askedMs, backoffMs) : askedMs,
    triesAgain,
  };
}
