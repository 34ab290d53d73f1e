import * as z from 'zod';
import type { Command } from '../commands/definition.js';

const FREE_TEXT_MIN_LIMIT = 1000;

/** The arguments whose values the supervisor can suggest while they are typed. */
export const COMPLETABLE_ARGUMENTS = ['target', 'project', 'node', 'run', 'id', 'package'];

// JSON Schema is zod's public description of a schema, with optionals, defaults and pipes already unwrapped.
const Value = z.object({
  type: z.string().optional().catch(undefined),
  enum: z.array(z.unknown()).optional(),
});
const Property = Value.extend({
  description: z.string().optional(),
  default: z.unknown().optional(),
  maxLength: z.number().optional(),
  items: Value.optional(),
});
const ArgsSchema = z.object({
  properties: z.record(z.string(), Property).default({}),
  required: z.array(z.string()).default([]),
});

/** One argument of a catalogue command, as people type it. */
export interface Parameter {
  /** Its name in the schema and in REST. */
  key: string;
  /** Its name on the command line. */
  name: string;
  positional: boolean;
  kind: 'text' | 'number' | 'boolean';
  required: boolean;
  multiple: boolean;
  /** Free text, such as a goal. */
  prose: boolean;
  options?: string[];
  description: string;
}

/** The positionals in their order, then the flags. */
export function parametersOf({ args, usage }: Command): Parameter[] {
  const schema = ArgsSchema.parse(z.toJSONSchema(args, { io: 'input', unrepresentable: 'any' }));
  const positionals = usage?.positionals ?? [];
  const keys = new Set([...positionals, ...Object.keys(schema.properties)]);

  return [...keys].map((key) => {
    const property = schema.properties[key] ?? {};
    const value = property.items ?? property;
    return {
      key,
      name: flagNameOf(key),
      positional: positionals.includes(key),
      kind: kindOf(value.type),
      required: schema.required.includes(key),
      multiple: property.type === 'array',
      prose: (property.maxLength ?? 0) >= FREE_TEXT_MIN_LIMIT,
      options: value.enum?.map(String),
      description: describe(property),
    };
  });
}

function kindOf(type: string | undefined): Parameter['kind'] {
  if (type === 'number' || type === 'integer') return 'number';
  return type === 'boolean' ? 'boolean' : 'text';
}

function describe({ description = '', default: fallback }: z.infer<typeof Property>): string {
  return fallback === undefined
    ? description
    : `${description} (default: ${JSON.stringify(fallback)})`.trim();
}

export function flagNameOf(key: string): string {
  return key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

export function labelOf({ name, positional }: Parameter): string {
  return positional ? name.toUpperCase() : `--${name}`;
}

/** Converts numeric text for a number parameter. Other text is left for the schema to reject. */
export function coerceArgument(value: unknown, parameter: Parameter): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => coerceArgument(item, parameter));

  const isNumber = parameter.kind === 'number' && typeof value === 'string' && /^-?\d*\.?\d+$/.test(value);
  return isNumber ? Number(value) : value;
}
