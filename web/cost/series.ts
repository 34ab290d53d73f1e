import type { Cost, CostDays } from '../../protocol/records/cost.js';
import { DAY_MS } from '../../protocol/durations.js';

export type Span = 'day' | 'month';

/** Days are the supervisor's own, so they are counted as dates and never as moments in the browser's zone. */
export function daysAfter(day: string, count: number): string {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}

export interface Limit {
  usd: number;
  /** Whether it holds or ends runs. If not, it only raises an alert. */
  stops: boolean;
}

/** Of all that the viewer sees, the one that stops runs first, or else the one that alerts first. */
export function fleetLimit({ budgets }: Pick<Cost, 'budgets'>, span: Span): Limit | undefined {
  // A team is shown no budget of the fleet's, and the fleet always has that of kill_on_cost.
  const isOfFleet = budgets.some(({ project, team }) => project === null && !team);
  return budgets
    .filter((budget) => budget.project === null && !(isOfFleet && budget.team) && budget.span === span)
    .map(({ limitUsd, action }) => ({ usd: limitUsd, stops: action !== 'alert' }))
    .toSorted((a, b) => Number(b.stops) - Number(a.stops) || a.usd - b.usd)[0];
}

export interface DayBar {
  day: string;
  /** One for each series. */
  parts: number[];
  /** What no series holds. */
  other: number;
  billed: number | null;
}

export function dayBars({ days, series }: CostDays): DayBar[] {
  return days.map(({ day, estimatedUsd, billedUsd }, index) => {
    const parts = series.map((one) => one.estimatedUsd[index] ?? 0);
    const rest = (estimatedUsd ?? 0) - parts.reduce((sum, part) => sum + part, 0);
    return { day, parts, other: Math.max(0, Number(rest.toFixed(6))), billed: billedUsd };
  });
}

export interface MonthPoint {
  day: string;
  estimated: number | null;
  billed: number | null;
  forecast: number | null;
  likely: [number, number] | null;
}

/** The month so far as running totals, and a straight way from there to the forecast for its end. */
export function monthPoints(
  days: CostDays['days'],
  { forecastUsd, forecastRangeUsd: range }: Pick<Cost, 'forecastUsd' | 'forecastRangeUsd'>,
): MonthPoint[] {
  const totals = { estimated: 0, billed: 0 };
  const isUnpriced = days.some(({ estimatedUsd }) => estimatedUsd === null);
  const past = days.map(({ day, estimatedUsd, billedUsd }): MonthPoint => {
    totals.estimated += estimatedUsd ?? 0;
    totals.billed += billedUsd ?? 0;
    return {
      day,
      // Nothing but unpriced tokens is not the same as nothing.
      estimated: isUnpriced && totals.estimated === 0 ? null : totals.estimated,
      billed: billedUsd === null ? null : totals.billed,
      forecast: null,
      likely: null,
    };
  });
  const today = past.pop();
  if (!today) return [];

  const rest = Array.from({ length: 31 }, (_, index) => daysAfter(today.day, index + 1)).filter((day) =>
    day.startsWith(today.day.slice(0, 7)),
  );
  const outlook = (step: number): Pick<MonthPoint, 'forecast' | 'likely'> => {
    const share = rest.length === 0 ? 1 : step / rest.length;
    const towards = (end: number): number => totals.estimated + (end - totals.estimated) * share;
    return {
      forecast: forecastUsd === null ? null : towards(forecastUsd),
      likely: range && [towards(range.low), towards(range.high)],
    };
  };
  return [
    ...past,
    { ...today, ...outlook(0) },
    ...rest.map((day, index) => ({ day, estimated: null, billed: null, ...outlook(index + 1) })),
  ];
}
