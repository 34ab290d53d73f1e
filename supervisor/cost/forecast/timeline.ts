/** Spend in micro-dollars by quarter of an hour. */
export interface Spending {
  /** Epoch ms, a multiple of 900000. */
  start: number;
  microUsd: number;
}

/** A history without gaps. Positions on it count quarters of an hour from `origin`. */
export interface Timeline {
  origin: number;
  /** The spend of each finished quarter. */
  quarters: Float64Array;
  /** The mean spend of a quarter of an hour, over the last finished one and the current one. */
  recentRate: number;
}

export const QUARTER_MS = 900_000;
export const QUARTERS_A_DAY = 96;
export const QUARTERS_A_WEEK = 7 * QUARTERS_A_DAY;

const LONGEST_HISTORY_MS = 8 * QUARTERS_A_WEEK * QUARTER_MS;
const MEMORY_HALF_LIFE_DAYS = 7;

/** Null until a whole quarter has passed after the first one with spend. */
export function timelineOf(history: Spending[], now: number): Timeline | null {
  const known = history.filter(
    ({ start, microUsd }) => microUsd > 0 && start <= now && start >= now - LONGEST_HISTORY_MS,
  );
  if (!known[0]) return null;

  // Work began somewhere inside the first quarter, so that one understates the rate.
  const origin = known[0].start + QUARTER_MS;
  const elapsed = (now - origin) / QUARTER_MS;
  if (elapsed < 1) return null;

  const finished = Math.floor(elapsed);
  const spend = new Float64Array(finished + 1);
  for (const { start, microUsd } of known.slice(1)) spend[(start - origin) / QUARTER_MS] = microUsd;

  const recentRate = sumBetween(spend, finished - 1, finished + 1) / (1 + elapsed - finished);
  return { origin, quarters: spend.subarray(0, finished), recentRate };
}

export function sumBetween(quarters: Float64Array, from: number, to: number): number {
  let sum = 0;
  for (let position = from; position < to; position++) sum += quarters[position] ?? 0;
  return sum;
}

/** How much a day counts towards what is usual. */
export function weightAt(daysAgo: number): number {
  return 0.5 ** (daysAgo / MEMORY_HALF_LIFE_DAYS);
}
