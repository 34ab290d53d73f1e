import type { z } from 'zod';
import { didYouMean, plural } from '../../protocol/text.js';
import { type KeyPath, type Problem, mergeProblems } from './problems.js';
import { keysOf, type Schema, schemaAt } from './schema-keys.js';

const TYPE_NAMES: Record<string, string> = {
  string: 'text in double quotes',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  object: 'a section in { }',
  record: 'a section in { }',
  array: 'a list in [ ]',
};

export interface Validation<Config> {
  /** Undefined if there are problems. */
  config: Config | undefined;
  problems: Problem[];
}

/** Validates values against a schema, and replaces zod's default messages with plain English. */
export function validate<Config>(schema: z.ZodType<Config>, values: unknown): Validation<Config> {
  const { data, error } = schema.safeParse(values, { error: defaultMessage });
  const problems = (error?.issues ?? []).map((issue) => toProblems(issue, schema));
  return { config: data, problems: problems.reduce(mergeProblems, []) };
}

function toProblems(issue: z.core.$ZodIssue, root: Schema): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(root, path, key));

  const reason = issue.code === 'invalid_key' ? issue.issues[0] : undefined;
  return [{ path, complaint: reason ? `is not a usable name: it ${reason.message}` : issue.message }];
}

function unknownKey(root: Schema, section: KeyPath, key: string): Problem {
  const known = keysOf(schemaAt(root, section));
  const supported = [...known.keys()].filter((name) => name !== '$schema');
  const advice = didYouMean(key, [...known.keys()]) ?? `The keys here are ${supported.join(', ')}`;
  return { path: [...section, key], complaint: `is not a known key. ${advice}` };
}

function defaultMessage(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is missing';
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'too_small':
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${amount(issue.minimum, issue.origin)}`;
    case 'too_big':
      return `must be ${issue.inclusive ? 'at most' : 'less than'} ${amount(issue.maximum, issue.origin)}`;
    case 'invalid_value':
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`;
    case 'invalid_format':
      return issue.format === 'url'
        ? 'must be an address that starts with http:// or https://'
        : 'is malformed';
    default:
      return 'has a value that cannot be used';
  }
}

function amount(limit: number | bigint, origin: string): string {
  if (origin === 'string') return `${plural(Number(limit), 'character')} long`;
  return origin === 'array' ? `${plural(Number(limit), 'item')} long` : String(limit);
}
