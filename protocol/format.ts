import prettyMilliseconds from 'pretty-ms';
import { DAY_MS } from './durations.js';

export const UNKNOWN = '-';

export function formatUsd(usd: number | null, isApproximate: boolean = false): string {
  if (usd === null) return UNKNOWN;
  return `${isApproximate ? '~' : ''}$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** The cost of a run, a session or several, with `~` if Hal had to estimate a part of it. */
export function formatCost({
  costUsd,
  approximateUsd,
}: {
  costUsd: number | null;
  approximateUsd: number;
}): string {
  return formatUsd(costUsd, approximateUsd > 0);
}

export function formatCount(count: number | null): string {
  if (count === null) return UNKNOWN;
  return new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format(count);
}

export function formatAge(time: string, now: Date): string {
  const elapsedMs = now.getTime() - Date.parse(time);
  return elapsedMs < 1000 ? 'now' : `${prettyMilliseconds(elapsedMs, { compact: true })} ago`;
}

/** Local time as `2026-03-01 18:00:00`, which is the Swedish locale's format. */
export function formatTime(time: string): string {
  return new Date(time).toLocaleString('sv');
}

/** Local time as `03:00`, with the day if that is further off than the next 03:00. */
export function formatClock(time: number, now: number): string {
  const full = new Date(time).toLocaleString('sv').slice(0, -3);
  return time - now < DAY_MS ? full.slice(-5) : full;
}

export function shortCommit(commit: string | null): string {
  return commit?.slice(0, 10) ?? UNKNOWN;
}
