import { mixesLettersAndDigits, saysSecret } from './names.js';
import { MASK, maskShapes, maskShapesInCommand } from './shapes.js';

/** A shorter value turns up in unrelated text by chance, and so does a plain word that is not much longer. */
const SHORTEST_SECRET = 8;
const SHORTEST_PLAIN_SECRET = 12;

/** How the agent marks text that it has shortened. */
const CUT = '…';

/** The supervisor hands these back or compares them, so they must arrive as they are. */
const IDENTIFYING_FIELD = /^(id|key|prompts|commit|tree|ref|branch)$|[a-z](Ids?|Commit|Tree)$/;

/** A person approves these, so a mask must hide no part of what would run. */
const COMMAND_FIELD = /^(subject|command)$/;

/** Hides secrets in what leaves the node. Masking twice gives the same as masking once. */
export class Masker {
  /** Longest first, as one may contain another. */
  private readonly secrets: string[];

  constructor(env: NodeJS.ProcessEnv, token: string) {
    const values = Object.entries(env).flatMap(([name, value = '']) =>
      saysSecret(name) && isDistinctive(value) ? [value] : [],
    );
    this.secrets = [...new Set([token, ...values].flatMap(spellingsOf))]
      .filter(({ length }) => length >= SHORTEST_SECRET)
      .toSorted((a, b) => b.length - a.length);
  }

  text(text: string, shapes: (text: string) => string = maskShapes): string {
    const withoutWhole = this.secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
    return shapes(this.secrets.reduce(maskCutEnds, withoutWhole));
  }

  /** A copy of JSON data with its strings masked. */
  data(data: object): Record<string, unknown> {
    return Object.fromEntries(
      Object.entries(data).map(([field, value]) => [field, this.field(field, value)]),
    );
  }

  private field(name: string, value: unknown): unknown {
    if (COMMAND_FIELD.test(name) && typeof value === 'string') return this.text(value, maskShapesInCommand);
    return IDENTIFYING_FIELD.test(name) ? value : this.value(value);
  }

  private value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    return typeof value === 'object' && value !== null ? this.data(value) : value;
  }
}

function isDistinctive(value: string): boolean {
  return value.length >= SHORTEST_PLAIN_SECRET || mixesLettersAndDigits(value);
}

/** A diff puts a sign before each line of a value, JSON escapes it, and a URL encodes it. */
function spellingsOf(value: string): string[] {
  const lines = value.split('\n').map((line) => line.trim());
  return [...lines, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
}

/** A title or the tail of a job's output was cut before it came here, perhaps in the middle of a secret. */
function maskCutEnds(text: string, secret: string): string {
  if (!text.startsWith(CUT) && !text.endsWith(CUT)) return text;

  let masked = text;
  for (let length = secret.length - 1; length >= SHORTEST_SECRET; length--) {
    if (masked.startsWith(CUT + secret.slice(-length))) masked = CUT + MASK + masked.slice(length + 1);
    if (masked.endsWith(secret.slice(0, length) + CUT)) masked = masked.slice(0, -length - 1) + MASK + CUT;
  }
  return masked;
}
