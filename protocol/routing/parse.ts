import { comparisonCondition, typeCondition } from './conditions.js';
import type { Match } from './match.js';
import { MatchError, type Token, tokenize } from './tokens.js';

/**
 * Throws a MatchError that points at the fault.
 *
 *     any  = all { "||" all }
 *     all  = part { "&&" part }
 *     part = "(" any ")" | field comparison value | type
 */
export function parseMatch(source: string): Match {
  const tokens = tokenize(source);
  const end: Token = { kind: 'end', source: '', column: source.length + 1 };
  const next = (): Token => tokens.shift() ?? end;

  function parseList(kind: 'all' | 'any', operator: string, parseItem: () => Match): Match {
    const first = parseItem();
    const others: Match[] = [];
    while (tokens[0]?.source === operator) {
      next();
      others.push(parseItem());
    }
    return others.length === 0 ? first : { kind, parts: [first, ...others] };
  }

  function parseUntil(closing: string): Match {
    const match = parseList('any', '||', () => parseList('all', '&&', parsePart));
    const token = next();
    if (token.source === closing) return match;
    throw new MatchError(token, closing === '' ? 'where && or || belongs' : 'where &&, || or ) belongs');
  }

  function parsePart(): Match {
    const token = next();
    if (token.source === '(') return parseUntil(')');
    if (token.kind !== 'word') throw new MatchError(token, 'where a type of event or a comparison belongs');
    return tokens[0]?.kind === 'comparison'
      ? comparisonCondition(token, next(), next())
      : typeCondition(token);
  }

  return parseUntil('');
}
