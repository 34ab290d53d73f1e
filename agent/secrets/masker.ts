import { isSecretName, mixesLettersAndDigits } from './names.js';
import { MASK, maskPatterns, maskPatternsInCommand } from './patterns.js';

/** Shorter values match unrelated text by chance. One without both letters and digits must be longer. */
const MIN_SECRET_LENGTH = 8;
const MIN_PLAIN_SECRET_LENGTH = 12;

const ELLIPSIS = '…';

/** The supervisor compares these or sends them back, so they are never masked. */
const IDENTIFYING_FIELD = /^(id|key|prompts|commit|tree|ref|branch)$|[a-z](Ids?|Commit|Tree)$/;

/** A person approves these, so a mask must hide no part of what would run. */
const COMMAND_FIELD = /^(subject|command)$/;

/** Hides secrets in what leaves the node. Masking twice gives the same as masking once. */
export class Masker {
  /** Longest first, as one may contain another. */
  private readonly secrets: string[];

  constructor(env: NodeJS.ProcessEnv, token: string) {
    const values = Object.entries(env).flatMap(([name, value = '']) =>
      isSecretName(name) && isDistinctive(value) ? [value] : [],
    );
    this.secrets = [...new Set([token, ...values].flatMap(encodingsOf))]
      .filter(({ length }) => length >= MIN_SECRET_LENGTH)
      .toSorted((a, b) => b.length - a.length);
  }

  text(text: string, maskByPattern: (text: string) => string = maskPatterns): string {
    const withoutWhole = this.secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
    return maskByPattern(this.secrets.reduce(maskCutEnds, withoutWhole));
  }

  /** A copy of JSON data with its strings masked. */
  data(data: object): Record<string, unknown> {
    return Object.fromEntries(
      Object.entries(data).map(([field, value]) => [field, this.field(field, value)]),
    );
  }

  private field(name: string, value: unknown): unknown {
    if (COMMAND_FIELD.test(name) && typeof value === 'string') return this.text(value, maskPatternsInCommand);
    return IDENTIFYING_FIELD.test(name) ? value : this.value(value);
  }

  private value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    return typeof value === 'object' && value !== null ? this.data(value) : value;
  }
}

function isDistinctive(value: string): boolean {
  return value.length >= MIN_PLAIN_SECRET_LENGTH || mixesLettersAndDigits(value);
}

/** A diff puts a sign before each line of a value, JSON escapes it, and a URL encodes it. */
function encodingsOf(value: string): string[] {
  const lines = value.split('\n').map((line) => line.trim());
  return [...lines, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
}

/** A title or the tail of a job's output was cut before it came here, perhaps in the middle of a secret. */
function maskCutEnds(text: string, secret: string): string {
  if (!text.startsWith(ELLIPSIS) && !text.endsWith(ELLIPSIS)) return text;

  let masked = text;
  for (let length = secret.length - 1; length >= MIN_SECRET_LENGTH; length--) {
    if (masked.startsWith(ELLIPSIS + secret.slice(-length)))
      masked = ELLIPSIS + MASK + masked.slice(length + 1);
    if (masked.endsWith(secret.slice(0, length) + ELLIPSIS))
      masked = masked.slice(0, -length - 1) + MASK + ELLIPSIS;
  }
  return masked;
}
