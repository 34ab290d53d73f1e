import { addDays, type DayRange } from './days.js';
import type { Coverage } from './table.js';

/** Enough for a month's report, and the most that one reading takes. */
const READING_DAYS = 35;
/** Providers add to days that they have billed already. */
const CORRECTED_DAYS = 7;

/** The next days to read. They always join those that are stored, so the coverage has no gap. */
export function dueDays(coverage: Coverage | undefined, scope: string, today: string): DayRange {
  const firstDay = firstDueDay(coverage, scope, today);
  return { firstDay, lastDay: earlier(addDays(firstDay, READING_DAYS - 1), today) };
}

function firstDueDay(coverage: Coverage | undefined, scope: string, today: string): string {
  if (coverage === undefined) return addDays(today, 1 - READING_DAYS);
  if (coverage.scope !== scope) return coverage.coversFrom;
  return addDays(earlier(coverage.readTo, today), 1 - CORRECTED_DAYS);
}

function earlier(day: string, other: string): string {
  return day < other ? day : other;
}
