import { matchesWildcards } from '../input/wildcards.js';
import type { Event } from '../records/index.js';

export type Literal = string | number | boolean | null;

/** The syntax tree of a route's `match`. */
export type Match =
  | { kind: 'all' | 'any'; parts: Match[] }
  | { kind: 'type'; pattern: string }
  | { kind: 'field'; path: string[]; comparison: string; value: Literal }
  | { kind: 'stuck'; afterMs: number }
  | { kind: 'cost'; comparison: string; usd: number };

export type MatchableEvent = Omit<Event, 'id' | 'at'>;

export const NEVER = Infinity;

/**
 * How long after an event the route matches: 0 for at once, a delay for `stuck > 5m`, and NEVER if it cannot match.
 * There is no negation, so a match never turns false again as time passes.
 */
export function matchDelayMs(match: Match, event: MatchableEvent, dailyUsd: number | null = null): number {
  const now = (holds: boolean): number => (holds ? 0 : NEVER);
  switch (match.kind) {
    case 'all':
      return match.parts.reduce((most, part) => Math.max(most, matchDelayMs(part, event, dailyUsd)), 0);
    case 'any':
      return match.parts.reduce((least, part) => Math.min(least, matchDelayMs(part, event, dailyUsd)), NEVER);
    case 'type':
      return now(matchesWildcards(match.pattern, event.type));
    case 'field':
      return now(compare(valueAt(event, match.path), match.comparison, match.value));
    case 'stuck':
      return match.afterMs;
    case 'cost':
      return now(compare(dailyUsd, match.comparison, match.usd));
  }
}

/** Whether any event of this type could match. */
export function mayMatchType(match: Match, type: string): boolean {
  if (!('parts' in match)) return match.kind !== 'type' || matchesWildcards(match.pattern, type);
  const admits = (part: Match): boolean => mayMatchType(part, type);
  return match.kind === 'all' ? match.parts.every(admits) : match.parts.some(admits);
}

export function readsCost(match: Match): boolean {
  return 'parts' in match ? match.parts.some(readsCost) : match.kind === 'cost';
}

function valueAt(event: MatchableEvent, path: string[]): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key)
        ? (Reflect.get(value, key) ?? null)
        : null,
    event,
  );
}

function compare(found: unknown, comparison: string, wanted: Literal): boolean {
  if (comparison === '==' || comparison === '!=') {
    const isSame =
      typeof found === 'string' && typeof wanted === 'string'
        ? matchesWildcards(wanted, found)
        : found === wanted;
    return isSame === (comparison === '==');
  }
  if (typeof found !== 'number' || typeof wanted !== 'number') return false;
  if (found === wanted) return comparison.endsWith('=');
  return found > wanted === comparison.startsWith('>');
}
