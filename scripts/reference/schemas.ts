import * as z from 'zod';
import { CONFIG_FILES } from './config-files.js';

type Json = z.core.JSONSchema.JSONSchema;

const VARIABLE: Json = { type: 'string', pattern: String.raw`\$\{[A-Za-z_]\w*\}` };
const QUOTED_NUMBER: Json = { type: 'string', pattern: String.raw`^\s*-?(\d+\.?\d*|\.\d+)\s*$` };

/** By path, the JSON Schema of each file that people write. It accepts all that Hal accepts, and a little more. */
export function schemaFiles(): Record<string, string> {
  return Object.fromEntries(
    CONFIG_FILES.map(({ name, schema, readsVariables }) => {
      const json = z.toJSONSchema(schema, {
        io: 'input',
        target: 'draft-7',
        unrepresentable: 'any',
        override: loosen(readsVariables),
      });
      const file = {
        title: `${name}.json of Hal-o-swarm`,
        allowComments: true,
        allowTrailingCommas: true,
        ...json,
      };
      return [`schemas/${name}.schema.json`, `${JSON.stringify(file, null, 2)}\n`];
    }),
  );
}

/** A value may be spelt in other ways than the one that it is read into. */
function loosen(readsVariables: boolean): (node: { zodSchema: z.core.$ZodType; jsonSchema: Json }) => void {
  return ({ zodSchema, jsonSchema }) => {
    jsonSchema.description &&= withoutLinks(jsonSchema.description);
    const { type, pattern, default: fallback, description } = jsonSchema;
    // JSON Schema has no flag for letter case.
    if (pattern && hasCaselessPattern(zodSchema)) delete jsonSchema.pattern;
    if (typeof type !== 'string' || type === 'object' || type === 'array' || type === 'null') return;

    const isNarrow =
      type !== 'string' || ['pattern', 'format', 'enum', 'const'].some((key) => key in jsonSchema);
    const others = [...otherSpellings(jsonSchema), ...(readsVariables && isNarrow ? [VARIABLE] : [])];
    if (others.length === 0) return;

    const own = { ...jsonSchema, default: undefined, description: undefined };
    for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
    Object.assign(jsonSchema, { description, default: fallback, anyOf: [own, ...others] });
  };
}

function withoutLinks(markdown: string): string {
  return markdown.replace(/\[([^\]]*)\]\([^)]*\)/g, '$1');
}

function otherSpellings({ type, pattern }: Json): Json[] {
  if (type === 'boolean') return [{ enum: ['true', 'false'] }];
  if (type !== 'string') return [QUOTED_NUMBER];

  // Ids and versions.
  const takesDigits =
    pattern !== undefined && new RegExp(pattern, 'u').test('34') && !new RegExp(pattern, 'u').test('word!');
  return takesDigits ? [{ type: 'integer' }] : [];
}

function hasCaselessPattern(schema: z.core.$ZodType): boolean {
  const { patterns } = schema._zod.bag;
  return (
    patterns instanceof Set &&
    [...patterns].some((pattern) => pattern instanceof RegExp && pattern.ignoreCase)
  );
}
