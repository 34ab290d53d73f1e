import { DAY_MS } from '../../../protocol/durations.js';

/** Days are `YYYY-MM-DD` in UTC, so they compare as text. Both ends are included. */
export interface DayRange {
  firstDay: string;
  lastDay: string;
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function addDays(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY_MS);
}

/** The range's first midnight, and the one after its end, in RFC 3339. */
export function boundsOf({ firstDay, lastDay }: DayRange): { start: string; end: string } {
  return { start: `${firstDay}T00:00:00Z`, end: `${addDays(lastDay, 1)}T00:00:00Z` };
}
