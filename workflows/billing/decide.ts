import type { BillProblem } from '../../activities/index.js';

const FIRST_BACKOFF_MS = 1000;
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
  const backoffMs = FIRST_BACKOFF_MS * 4 ** (failures - 1);
  const isAlarming = failures >= ALARMING_FAILURES;
  const triesAgain = !isAlarming || (backoffMs < everyMs && failures < MOST_FAILURES);
  return {
    reports: isAlarming || askedMs >= ALARMING_WAIT_MS,
    // The last wait counts too: the Schedule skips its polls while this workflow is open.
    waitMs: triesAgain ? Math.max(askedMs, backoffMs) : askedMs,
    triesAgain,
  };
}
