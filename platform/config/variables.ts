import type { KeyPath, Problem } from './problems.js';
import { type Schema, schemaAt } from './schema-keys.js';

/** `$${`, `${NAME}`, or a `${` that is neither. */
const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

export interface Expansion {
  values: unknown;
  problems: Problem[];
}

/**
 * Replaces `${NAME}` in every string, except where `isLiteral`. Unknown keys are skipped too, so that they are reported
 * as unknown and not as needing a variable.
 */
export function expandVariables(
  values: unknown,
  schema: Schema,
  isLiteral: (path: KeyPath) => boolean,
): Expansion {
  const problems: Problem[] = [];

  function expand(value: unknown, path: KeyPath): unknown {
    if (isLiteral(path) || !schemaAt(schema, path)) return value;
    if (typeof value === 'string')
      return expandText(value, (complaint) => problems.push({ path, complaint }));
    if (typeof value !== 'object' || value === null) return value;

    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index]));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]),
    );
  }

  return { values: expand(values, []), problems };
}

function expandText(text: string, complain: (complaint: string) => void): string {
  return text.replace(REFERENCE, (written, name: string | undefined) => {
    if (written === '$${') return '${';
    if (name !== undefined && Object.hasOwn(process.env, name)) return process.env[name] ?? '';

    complain(
      name === undefined
        ? 'has a ${ that is not of the form ${NAME}. Write $${ for a literal ${'
        : `needs the environment variable ${name}, which is not set`,
    );
    return written;
  });
}
