// Parses one condition of a route's `match`. Unknown event types and fields are errors, as they could never match.
import * as z from 'zod';
import { CUSTOM_EVENT_PREFIX, EVENT_TYPES } from '../events/index.js';
import { parseDurationMs } from '../input/since.js';
import { matchesWildcards } from '../input/wildcards.js';
import { didYouMean } from '../text.js';
import { type Literal, type Match } from './match.js';
import { MatchError, type Token } from './tokens.js';

const EVENT_FIELDS = ['type', 'project', 'node', 'runId', 'sessionId'];
/** Computed, not read from the event: how long things have stayed as it left them, and today's spend of the channel's team or the fleet. */
const MEASURES = ['stuck', 'cost.daily'];
const CONSTANTS = new Map<string, Literal>([
  ['true', true],
  ['false', false],
  ['null', null],
]);

export function typeCondition(word: Token): Match {
  const pattern = word.source;
  const known = EVENT_TYPES.map(({ type }) => type);
  if (pattern.startsWith(CUSTOM_EVENT_PREFIX) || known.some((type) => matchesWildcards(pattern, type)))
    return { kind: 'type', pattern };
  if (pattern === 'stuck') throw new MatchError(word, 'which needs a time, as in stuck > 5m');
  throw new MatchError(
    word,
    `which is no type of event. ${didYouMean(pattern, known) ?? 'docs/reference/events.md lists them'}`,
  );
}

export function comparisonCondition(name: Token, comparison: Token, operand: Token): Match {
  if (MEASURES.includes(name.source) && !comparison.source.startsWith('>'))
    throw new MatchError(comparison, `but ${name.source} only grows. Write > or >=`);

  if (name.source === 'stuck') {
    const afterMs = parseDurationMs(operand.source);
    if (afterMs === undefined) throw new MatchError(operand, 'where a time such as 30s, 5m or 2h belongs');
    return { kind: 'stuck', afterMs };
  }

  const path = name.source === 'cost.daily' ? undefined : pathOf(name);
  const value = literalOf(operand);
  if (path && ['==', '!='].includes(comparison.source))
    return { kind: 'field', path, comparison: comparison.source, value };
  if (typeof value !== 'number') throw new MatchError(operand, 'where a number belongs');
  return path
    ? { kind: 'field', path, comparison: comparison.source, value }
    : { kind: 'cost', comparison: comparison.source, usd: value };
}

function pathOf(name: Token): string[] {
  const path = name.source.split('.');
  const [first = ''] = path;
  if (EVENT_FIELDS.includes(name.source) || (first === 'data' && path.length > 1)) return path;

  const inData = EVENT_TYPES.flatMap(({ data }) =>
    data instanceof z.ZodObject ? Object.keys(data.shape) : [],
  );
  if (inData.includes(first)) return ['data', ...path];
  const advice =
    didYouMean(name.source, [...EVENT_FIELDS, ...MEASURES, ...inData]) ??
    `For a custom event's, write data.${name.source}`;
  throw new MatchError(name, `which is no field of an event. ${advice}`);
}

function literalOf(operand: Token): Literal {
  const { kind, source } = operand;
  if (kind === 'text') return source.slice(1, -1).normalize();
  if (/^-?\d+(\.\d+)?$/.test(source)) return Number(source);

  const constant = CONSTANTS.get(source);
  if (constant !== undefined) return constant;
  throw new MatchError(
    operand,
    kind === 'word' ? `which needs quotes: '${source}'` : 'where a value belongs',
  );
}
