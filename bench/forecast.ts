import { forecast } from '../supervisor/cost/forecast/forecast.js';
import type { Spending } from '../supervisor/cost/forecast/timeline.js';
import type { Benchmark, Figure } from './benchmark.js';
import { backtest, DAYS, FIRST_WEEK, historyAt, MONTHS, type Score } from './forecast/backtest.js';
import { DAY_MS, FIRST_DAY, FLEET_KINDS, simulateFleet } from './forecast/fleets.js';
import { median } from './support/statistics.js';

/** The method's constants were chosen on seeds 1 to 8. Keep these out of any tuning. */
const SEEDS = Array.from({ length: 10 }, (_zero, index) => 101 + index);

const PERIODS = [
  { name: 'Day, first week', trials: FIRST_WEEK },
  { name: 'Day', trials: DAYS },
  { name: 'Month', trials: MONTHS },
];

export const forecastBenchmark: Benchmark = {
  name: 'forecast',
  summary: 'the error of the spend forecast on synthetic fleets, beside two naive forecasts',

  async run() {
    const kinds = FLEET_KINDS.map((kind) => ({
      name: kind.name,
      fleets: SEEDS.map((seed) => simulateFleet(kind, seed)),
    }));
    const scores = PERIODS.flatMap((period) =>
      kinds.map(({ name, fleets }) => ({
        name: `${period.name}: ${name}`,
        value: describeScore(backtest(fleets, period.trials)),
      })),
    );
    return [...scores, timeOfCall(kinds.find(({ name }) => name === 'steady')?.fleets ?? [])];
  },
};

function describeScore({ forecastError, lastTotalError, lastRestError, held }: Score): string {
  return [
    `forecast ${percent(forecastError)}`,
    `last total ${percent(lastTotalError)}`,
    `last rest ${percent(lastRestError)}`,
    `range held ${percent(held, 0)}`,
  ].join('  ');
}

function timeOfCall(fleets: Spending[][]): Figure {
  const now = FIRST_DAY + 60 * DAY_MS;
  const timesMs = fleets.map((fleet) => {
    const history = historyAt(fleet, now);
    const before = performance.now();
    forecast(history, now, now + 31 * DAY_MS);
    return performance.now() - before;
  });
  return { name: 'One call, 56 days back and 31 ahead', value: `${median(timesMs).toFixed(1)} ms` };
}

function percent(share: number, digits = 1): string {
  return `${(100 * share).toFixed(digits)}%`.padStart(5 + digits);
}
