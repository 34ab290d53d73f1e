import * as z from 'zod';
import { type Schema, unwrap } from '../../platform/config/schema-keys.js';
import { CONFIG_FILES } from './config-files.js';
import { blocks, code, table } from './markdown.js';

export function configPage(): string {
  return blocks(
    '[Configuration](configuration.md) has the rules of these files. `NAME` stands for a name of your choice, and `[]` for each\n' +
      'entry of a list. A required key is needed only where its section is.',
    ...CONFIG_FILES.flatMap(({ name, title, schema, fallbacks }) => [
      `## ${title}`,
      `The keys of ${code(`${name}.json`)}.`,
      table(['Key', 'Default', 'Meaning'], rowsOf([], schema, fallbacks)),
    ]),
  );
}

/** A row for each key that has a description. One that has none must be a section. */
export function rowsOf(path: string[], schema: Schema, fallback?: unknown): string[][] {
  const key = path.join('.').replaceAll('.[]', '[]');
  const meaning = meaningOf(schema);
  if (meaning !== undefined)
    return [[code(key + suffixOf(unwrap(schema))), defaultOf(schema, fallback), meaning]];

  const children = childrenOf(unwrap(schema));
  if (children.length === 0) throw new Error(`The key ${key} has no meaning. Give it one with .describe().`);
  const fallbacks = z.record(z.string(), z.unknown()).catch({}).parse(fallback);
  return children.flatMap(([name, child]) =>
    rowsOf([...path, name], name === 'NAME' ? z.optional(child) : child, fallbacks[name]),
  );
}

function meaningOf(schema: Schema): string | undefined {
  const own = z.globalRegistry.get(schema)?.description;
  return own ?? (schema instanceof z.ZodOptional ? meaningOf(schema.unwrap()) : undefined);
}

function childrenOf(schema: Schema): [string, Schema][] {
  if (schema instanceof z.ZodArray) return [['[]', schema.element]];
  if (schema instanceof z.ZodRecord) return [['NAME', schema.valueType]];
  if (!(schema instanceof z.ZodObject)) return [];

  const { shape, catchall } = schema.def;
  const takesOthers = catchall !== undefined && !(catchall instanceof z.ZodNever);
  return Object.entries<Schema>({ ...shape, ...(takesOthers && { NAME: catchall }) });
}

function suffixOf(schema: Schema): string {
  if (schema instanceof z.ZodArray) return '[]';
  return schema instanceof z.ZodRecord ? '.NAME' : '';
}

function defaultOf(schema: Schema, fallback: unknown): string {
  const { success, data = fallback } = z.safeParse(schema, undefined);
  if (!success) return 'required';
  const written = JSON.stringify(data);
  return data === undefined || written === '[]' || written === '{}' ? 'none' : code(written);
}
