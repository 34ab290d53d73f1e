import { QUARTER_MS, QUARTERS_A_DAY, QUARTERS_A_WEEK, type Timeline, weightAt } from './timeline.js';

/** A quarter of an hour to come, or the part of it between now and the end. */
export interface Step {
  from: number;
  to: number;
  /** What the fleet's rhythm alone would spend. */
  usual: number;
  expected: number;
}

const FADE_HALF_LIFE_QUARTERS = 6;

/** The weight of the mean of all days, beside the few that share a weekday. */
const ANY_DAY_WEIGHT = 0.3;

export function project(timeline: Timeline, now: number, end: number): Step[] {
  const week = usualWeek(timeline);
  const usualAt = (position: number): number => week[position % QUARTERS_A_WEEK] ?? 0;
  const current = timeline.quarters.length;
  const excess = timeline.recentRate - usualAt(current);
  const steps: Step[] = [];

  for (let position = current, from = now; from < end; position++) {
    const to = Math.min(end, timeline.origin + (position + 1) * QUARTER_MS);
    const share = (to - from) / QUARTER_MS;
    const fade = 0.5 ** ((position - current) / FADE_HALF_LIFE_QUARTERS);
    const usual = usualAt(position);
    steps.push({ from, to, usual: share * usual, expected: share * Math.max(0, usual + fade * excess) });
    from = to;
  }
  return steps;
}

/** The usual spend in each quarter of a week that begins at the timeline's origin. */
function usualWeek(timeline: Timeline): Float64Array {
  const day = new Float64Array(QUARTERS_A_DAY).map((_zero, slot) => {
    const { spend, weight } = weighEvery(QUARTERS_A_DAY, slot, timeline);
    // Of a time of day that the fleet has yet to see, the present is the only evidence.
    return weight > 0 ? spend / weight : timeline.recentRate;
  });

  return new Float64Array(QUARTERS_A_WEEK).map((_zero, slot) => {
    const { spend, weight } = weighEvery(QUARTERS_A_WEEK, slot, timeline);
    const anyDay = day[slot % QUARTERS_A_DAY] ?? 0;
    return (spend + ANY_DAY_WEIGHT * anyDay) / (weight + ANY_DAY_WEIGHT);
  });
}

function weighEvery(period: number, slot: number, { quarters }: Timeline): { spend: number; weight: number } {
  const sums = { spend: 0, weight: 0 };
  for (let position = slot; position < quarters.length; position += period) {
    const weight = weightAt((quarters.length - position) / QUARTERS_A_DAY);
    sums.spend += weight * (quarters[position] ?? 0);
    sums.weight += weight;
  }
  return sums;
}
