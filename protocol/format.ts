import prettyMilliseconds from 'pretty-ms';

export const UNKNOWN = '-';

export function formatUsd(usd: number | null): string {
  if (usd === null) return UNKNOWN;
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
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

export function shortCommit(commit: string | null): string {
  return commit?.slice(0, 10) ?? UNKNOWN;
}
