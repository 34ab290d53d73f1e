import { closest, distance } from 'fastest-levenshtein';
import { HalError } from './errors.js';

export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function oneLine(text: string, limit: number): string {
  return shorten(text.replace(/\s+/g, ' ').trim(), limit);
}

/** Replaces each control or bidi character with U+FFFD. Tabs, LF and CRLF are kept. */
export function replaceControlCharacters(text: string): string {
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}

/** Ends text with a full stop unless it has its own, so that another sentence can follow. */
export function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The known name that `name` most likely misspells, if any is near. */
export function closestName(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const folded = known.map((candidate) => candidate.toLowerCase());
  const best = closest(name.toLowerCase(), folded);
  const isNear = distance(name.toLowerCase(), best) <= Math.max(2, name.length / 3);
  return isNear ? known[folded.indexOf(best)] : undefined;
}

export function didYouMean(name: string, known: readonly string[]): string | undefined {
  const candidate = closestName(name, known);
  return candidate === undefined ? undefined : `Did you mean "${candidate}"?`;
}

/** Finds a name exactly, else ignoring case. Throws if that is ambiguous. */
export function matchName(typed: string, known: string[]): string | undefined {
  if (known.includes(typed)) return typed;

  const fold = (name: string): string => name.normalize('NFC').toLowerCase();
  const matches = [...new Set(known)].filter((name) => fold(name) === fold(typed));
  if (matches.length > 1)
    throw new HalError('ambiguous_target', `"${typed}" could be ${matches.join(' or ')}.`);
  return matches[0];
}

/** Names the first few, and counts the rest. */
export function listTruncated(items: string[], most: number = 10): string {
  const named = items.slice(0, most).map((item) => shorten(item, 200));
  return named.join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}
