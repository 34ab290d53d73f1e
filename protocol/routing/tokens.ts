export interface Token {
  kind: 'operator' | 'comparison' | 'text' | 'word' | 'end';
  source: string;
  /** Where it begins, counted from 1. */
  column: number;
}

/** A syntax error in a route's `match`. The message continues a sentence that starts with the config key. */
export class MatchError extends Error {
  constructor({ source, column }: Pick<Token, 'source' | 'column'>, complaint: string) {
    super(`has ${source === '' ? 'its end' : `\`${source}\``} at character ${column}, ${complaint}`);
  }
}

const PATTERNS: [Token['kind'], RegExp][] = [
  ['operator', /^(&&|\|\||[()])/],
  ['comparison', /^(==|!=|>=|<=|>|<)/],
  ['text', /^("[^"]*"|'[^']*')/],
  ['word', /^[\w.*-]+/],
];

const ADVICE: Record<string, string> = {
  '=': 'which compares nothing. Write ==',
  '&': 'which joins nothing. Write &&',
  '|': 'which joins nothing. Write ||',
  '"': 'which is never closed',
  "'": 'which is never closed',
};

export function tokenize(match: string): Token[] {
  const tokens: Token[] = [];
  for (let rest = match.trimStart(); rest !== '';) {
    const token = readToken(rest, match.length - rest.length + 1);
    tokens.push(token);
    rest = rest.slice(token.source.length).trimStart();
  }
  return tokens;
}

function readToken(rest: string, column: number): Token {
  for (const [kind, pattern] of PATTERNS) {
    const source = pattern.exec(rest)?.[0];
    if (source !== undefined) return { kind, source, column };
  }
  const [source = ''] = rest;
  throw new MatchError({ source, column }, ADVICE[source] ?? 'which has no meaning in a match');
}
