// Synthetic fleets. They are made of single runs that start, burn and stop, which the forecast knows nothing of.

import type { Spending } from '../../supervisor/cost/forecast/timeline.js';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** Every fleet begins on this day and lives for three calendar months, in UTC. */
export const FIRST_DAY = Date.UTC(2026, 2, 1);

const LIFE_DAYS = 92;
const QUARTER_MS = HOUR_MS / 4;

/** Uniform between 0 and 1, both excluded. */
type Random = () => number;

interface Run {
  startHour: number;
  hours: number;
}

interface Day {
  number: number;
  isWeekend: boolean;
  /** How much work there is, around 1. It wanders over weeks. */
  demand: number;
}

export interface FleetKind {
  name: string;
  runsOn(day: Day, random: Random): Run[];
}

export const FLEET_KINDS: FleetKind[] = [
  {
    name: 'overnight',
    runsOn({ demand }, random) {
      if (random() < 0.15) return [];
      const evening = 21 + normal(random);
      return arrivals(4 * demand, random, () => ({
        startHour: evening + random(),
        hours: around(5, 0.5, random),
      }));
    },
  },
  {
    name: 'office hours',
    runsOn: ({ demand, isWeekend }, random) =>
      arrivals((isWeekend ? 1 : 25) * demand, random, () => ({
        startHour: 8 + 5 * (random() + random()),
        hours: around(0.7, 0.8, random),
      })),
  },
  {
    name: 'steady',
    runsOn: (_day, random) =>
      arrivals(60, random, () => ({ startHour: 24 * random(), hours: around(3, 0.4, random) })),
  },
  {
    name: 'growing',
    runsOn: ({ demand, number }, random) =>
      arrivals(8 * demand * 2 ** (number / 30), random, () => ({
        startHour: 6 + 18 * random(),
        hours: around(1.5, 0.7, random),
      })),
  },
  {
    name: 'bursty',
    runsOn: ({ demand }, random) =>
      arrivals(1.5 * demand, random, () => {
        const startHour = 24 * random();
        const width = Math.min(30, Math.floor(pareto(random)));
        const hours = Math.min(36, 0.5 * pareto(random));
        return Array.from({ length: width }, () => ({ startHour, hours: around(hours, 0.3, random) }));
      }).flat(),
  },
];

export function simulateFleet(kind: FleetKind, seed: number): Spending[] {
  const random = seededRandom(seed * 100 + FLEET_KINDS.indexOf(kind));
  const quarters = new Float64Array(LIFE_DAYS * 96);
  let drift = 0;

  for (let number = 0; number < LIFE_DAYS; number++) {
    drift = 0.9 * drift + 0.12 * normal(random);
    const day = { number, isWeekend: (number + seed) % 7 >= 5, demand: Math.exp(drift) };
    for (const run of kind.runsOn(day, random)) charge(quarters, number, run, random);
  }

  return Array.from(quarters, (spend, quarter) => ({
    start: FIRST_DAY + quarter * QUARTER_MS,
    microUsd: Math.round(spend),
  })).filter(({ microUsd }) => microUsd > 0);
}

function charge(quarters: Float64Array, day: number, { startHour, hours }: Run, random: Random): void {
  const from = (day * 24 + startHour) * 4;
  const to = Math.min(quarters.length, from + hours * 4);
  const rate = around(500_000, 0.6, random);

  for (let quarter = Math.floor(from); quarter < to; quarter++) {
    const share = Math.min(to, quarter + 1) - Math.max(from, quarter);
    quarters[quarter] = (quarters[quarter] ?? 0) + share * around(rate, 0.4, random);
  }
}

/** A Poisson number of things. */
function arrivals<Thing>(mean: number, random: Random, make: () => Thing): Thing[] {
  const things: Thing[] = [];
  for (let time = -Math.log(random()); time < mean; time -= Math.log(random())) things.push(make());
  return things;
}

function around(median: number, spread: number, random: Random): number {
  return median * Math.exp(spread * normal(random));
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}

function pareto(random: Random): number {
  return random() ** (-1 / 1.3);
}

/** Mulberry32. */
function seededRandom(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return (((bits ^ (bits >>> 14)) >>> 0) + 0.5) / 2 ** 32;
  };
}
