import type { Step } from './projection.js';
import {
  QUARTER_MS,
  QUARTERS_A_DAY,
  QUARTERS_A_WEEK,
  sumBetween,
  type Timeline,
  weightAt,
} from './timeline.js';

/** Turns the mean gap between two like days into half of a range that holds four times in five. */
const MARGIN_PER_GAP = 1.05;

/** Busy days come in spells of about this length, so their errors do not cancel out. */
const SPELL_DAYS = 5;

/** The margin on the first day, as a multiple of the spend at the rate seen so far. */
const FIRST_DAY_MARGIN = 1.5;

/** How far the spend over `steps` may lie from the expected, either way. */
export function marginOf(timeline: Timeline, steps: Step[]): number {
  const days = steps.reduce((sum, { from, to }) => sum + (to - from), 0) / QUARTER_MS / QUARTERS_A_DAY;
  // A burst may stop at once or last twice as long.
  const burst = steps.reduce((sum, { usual, expected }) => sum + expected - usual, 0);
  return Math.hypot(
    variation(timeline, days),
    drift(timeline, days),
    shortHistoryMargin(timeline, days),
    burst,
  );
}

function variation(timeline: Timeline, days: number): number {
  const gap = meanGap(timeline, Math.ceil(Math.min(1, days) * QUARTERS_A_DAY));
  const growth = days <= 1 ? 1 : Math.sqrt(days + (days * (days - 1)) / SPELL_DAYS);
  return MARGIN_PER_GAP * gap * growth;
}

/** How much the next `length` quarters of the day differed between like days in the past. */
function meanGap({ quarters }: Timeline, length: number): number {
  // A weekend is no surprise once the forecast has seen two.
  const lag = quarters.length >= 2 * QUARTERS_A_WEEK ? QUARTERS_A_WEEK : QUARTERS_A_DAY;
  let gaps = 0;
  let weights = 0;

  for (let from = quarters.length - QUARTERS_A_DAY; from >= lag; from -= QUARTERS_A_DAY) {
    const weight = weightAt((quarters.length - from) / QUARTERS_A_DAY);
    const earlier = sumBetween(quarters, from - lag, from - lag + length);
    gaps += weight * Math.abs(sumBetween(quarters, from, from + length) - earlier);
    weights += weight;
  }
  return weights > 0 ? gaps / weights : 0;
}

/** The level may move as far again as the last week lies from the whole history. */
function drift({ quarters }: Timeline, days: number): number {
  const lastWeek = quarters.subarray(-QUARTERS_A_WEEK);
  return Math.abs(meanOf(lastWeek) - meanOf(quarters)) * QUARTERS_A_DAY * days;
}

/** A short history shows too little of its own variation. */
function shortHistoryMargin({ quarters, recentRate }: Timeline, days: number): number {
  const daysSeen = quarters.length / QUARTERS_A_DAY;
  const meanRate = meanOf(quarters);
  const rate = daysSeen < 1 ? Math.max(meanRate, recentRate) : meanRate;
  return (FIRST_DAY_MARGIN * rate * QUARTERS_A_DAY * days) / Math.max(1, daysSeen);
}

function meanOf(quarters: Float64Array): number {
  return sumBetween(quarters, 0, quarters.length) / quarters.length;
}
