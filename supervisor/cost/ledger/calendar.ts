import { DAY_MS } from '../../../protocol/durations.js';

// Days in the supervisor's time zone, as YYYY-MM-DD. The clock of a Date does the work, so a day may have 23 or 25 hours.

export interface Period {
  /** Its first and last day. */
  from: string;
  to: string;
}

export function timezoneName(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function dayOf(time: Date): string {
  const pad = (number: number): string => String(number).padStart(2, '0');
  return `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
}

export function today(): string {
  return dayOf(new Date());
}

/** The first moment of the day so many after this one. */
export function startOf(day: string, daysLater: number = 0): Date {
  const [year = 0, month = 1, date = 1] = day.split('-').map(Number);
  return new Date(year, month - 1, date + daysLater);
}

export function monthOf(day: string): Period {
  const start = startOf(day);
  return { from: `${day.slice(0, 8)}01`, to: dayOf(new Date(start.getFullYear(), start.getMonth() + 1, 0)) };
}

export function lengthOf({ from, to }: Period): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
}
