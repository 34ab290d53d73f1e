import { forecast } from '../../supervisor/cost/forecast/forecast.js';
import type { Spending } from '../../supervisor/cost/forecast/timeline.js';
import { DAY_MS, FIRST_DAY, HOUR_MS } from './fleets.js';

/** A forecast made at `now` of the period from `start` to `end`. The period before began at `lastStart`. */
export interface Trial {
  lastStart: number;
  start: number;
  now: number;
  end: number;
}

/** An error is the sum of absolute errors in the periods' totals, over the sum of those totals. */
export interface Score {
  forecastError: number;
  /** Of "the same total as the last period". */
  lastTotalError: number;
  /** Of "the spend so far, and then the same as the rest of the last period". */
  lastRestError: number;
  /** The share of trials whose range held the actual. */
  held: number;
}

interface Outcome extends Score {
  total: number;
}

const HISTORY_MS = 56 * DAY_MS;

export const FIRST_WEEK = [1, 2, 3, 4, 5, 6].flatMap(trialsOfDay);

/** Every third day from the third week on, which visits all weekdays. */
export const DAYS = Array.from({ length: 26 }, (_zero, index) => 14 + 3 * index).flatMap(trialsOfDay);

export const MONTHS = [1, 2].flatMap(trialsOfMonth);

function trialsOfDay(day: number): Trial[] {
  const start = FIRST_DAY + day * DAY_MS;
  const period = { lastStart: start - DAY_MS, start, end: start + DAY_MS };
  return [2, 8, 14, 20].map((hour) => ({ ...period, now: start + hour * HOUR_MS }));
}

function trialsOfMonth(month: number): Trial[] {
  const period = {
    lastStart: startOfMonth(month - 1),
    start: startOfMonth(month),
    end: startOfMonth(month + 1),
  };
  return [1, 7, 13, 19, 25].map((day) => ({ ...period, now: period.start + day * DAY_MS + 12 * HOUR_MS }));
}

function startOfMonth(month: number): number {
  const date = new Date(FIRST_DAY);
  return date.setUTCMonth(date.getUTCMonth() + month);
}

export function backtest(fleets: Spending[][], trials: Trial[]): Score {
  const outcomes = fleets.flatMap((fleet) => trials.flatMap((trial) => outcomeOf(fleet, trial) ?? []));
  const sumOf = (key: keyof Outcome): number => outcomes.reduce((sum, outcome) => sum + outcome[key], 0);

  return {
    forecastError: sumOf('forecastError') / sumOf('total'),
    lastTotalError: sumOf('lastTotalError') / sumOf('total'),
    lastRestError: sumOf('lastRestError') / sumOf('total'),
    held: sumOf('held') / outcomes.length,
  };
}

export function historyAt(fleet: Spending[], now: number): Spending[] {
  return fleet.filter(({ start }) => start >= now - HISTORY_MS && start < now);
}

function outcomeOf(fleet: Spending[], { lastStart, start, now, end }: Trial): Outcome | null {
  const result = forecast(historyAt(fleet, now), now, end);
  if (!result) return null;

  const total = spentBetween(fleet, start, end);
  const rest = spentBetween(fleet, now, end);
  return {
    total,
    forecastError: Math.abs(result.expected - rest),
    lastTotalError: Math.abs(spentBetween(fleet, lastStart, start) - total),
    lastRestError: Math.abs(spentBetween(fleet, start - (end - now), start) - rest),
    held: Number(result.low <= rest && rest <= result.high),
  };
}

function spentBetween(fleet: Spending[], from: number, to: number): number {
  return fleet.reduce((sum, { start, microUsd }) => (start >= from && start < to ? sum + microUsd : sum), 0);
}
