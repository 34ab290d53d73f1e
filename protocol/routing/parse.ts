import { comparisonCondition, typeCondition } from './conditions.js';
import type { Match } from './match.js';
import { MatchError, type Token, tokensOf } from './tokens.js';

/**
 * Throws a MatchError that points at the fault.
 *
 *     any  = all { "||" all }
 *     all  = part { "&&" part }
 *     part = "(" any ")" | field comparison value | type
 */
export function parseMatch(source: string): Match {
  const tokens = tokensOf(source);
  const end: Token = { kind: 'end', source: '', column: source.length + 1 };
  const next = (): Token => tokens.shift() ?? end;

  function joined(kind: 'all' | 'any', operator: string, readPart: () => Match): Match {
    const first = readPart();
    const others: Match[] = [];
    while (tokens[0]?.source === operator) {
      next();
      others.push(readPart());
    }
    return others.length === 0 ? first : { kind, parts: [first, ...others] };
  }

  function upTo(closing: string): Match {
    const match = joined('any', '||', () => joined('all', '&&', part));
    const token = next();
    if (token.source === closing) return match;
    throw new MatchError(token, closing === '' ? 'where && or || belongs' : 'where &&, || or ) belongs');
  }

  function part(): Match {
    const token = next();
    if (token.source === '(') return upTo(')');
    if (token.kind !== 'word') throw new MatchError(token, 'where a type of event or a comparison belongs');
    return tokens[0]?.kind === 'comparison'
      ? comparisonCondition(token, next(), next())
      : typeCondition(token);
  }

  return upTo('');
}
