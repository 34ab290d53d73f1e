import * as z from 'zod';
import { code } from './markdown.js';

type Schema = z.core.JSONSchema.JSONSchema;

/** An object's fields in TypeScript's notation, for a table cell. */
export function describeFields(object: z.ZodType): string {
  const fields = fieldsOf(z.toJSONSchema(object, { unrepresentable: 'any' }));
  return fields.map(code).join(', ') || 'none';
}

function fieldsOf({ properties = {}, required = [] }: Schema): string[] {
  return Object.entries(properties).map(
    ([name, schema]) => `${name}${required.includes(name) ? '' : '?'}: ${typeOf(schema)}`,
  );
}

function typeOf(schema: Schema['items']): string {
  if (typeof schema !== 'object') return 'unknown';
  if (Array.isArray(schema)) return schema.map(typeOf).join(' | ');

  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return typeOf(alternatives);

  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');

  if (schema.properties) return `{${fieldsOf(schema).join(', ')}}`;
  if (schema.type === 'array') return `Array<${typeOf(schema.items)}>`;
  return [schema.type ?? 'unknown'].flat().join(' | ');
}
