// Forecasts spend from its history alone. docs/forecast.md has the method and its backtest.

import { marginOf } from './margin.js';
import { project } from './projection.js';
import { type Spending, timelineOf } from './timeline.js';

/** How far back a history is of use. */
export const HISTORY_MS = 56 * 24 * 60 * 60 * 1000;

/** Whole micro-dollars still to be spent. The range aims to hold four times in five. */
export interface Forecast {
  expected: number;
  low: number;
  high: number;
}

/**
 * The spend from `now` until `end`. `history` is sparse and ascending, reaches up to 56 days back and includes the
 * unfinished quarter. Null until half an hour after the start of its first quarter with spend.
 */
export function forecast(history: Spending[], now: number, end: number): Forecast | null {
  const timeline = timelineOf(history, now);
  if (!timeline) return null;

  const steps = project(timeline, now, end);
  const expected = Math.round(steps.reduce((sum, step) => sum + step.expected, 0));
  const margin = steps.length > 0 ? Math.round(marginOf(timeline, steps)) : 0;
  return { expected, low: Math.max(0, expected - margin), high: expected + margin };
}

/** When the expected further spend reaches `microUsd`, in epoch ms. Null if not before `end`, or with no forecast. */
export function timeToSpend(history: Spending[], now: number, end: number, microUsd: number): number | null {
  const timeline = timelineOf(history, now);
  if (!timeline || now >= end) return null;
  if (microUsd <= 0) return now;

  let left = microUsd;
  for (const { from, to, expected } of project(timeline, now, end)) {
    if (expected >= left) {
      const time = Math.round(from + ((to - from) * left) / expected);
      return time < end ? time : null;
    }
    left -= expected;
  }
  return null;
}
