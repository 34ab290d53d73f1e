import * as z from 'zod';
import type { KeyPath } from './problems.js';

export type Schema = z.core.$ZodType;

export function unwrap(schema: Schema): Schema {
  const isWrapper =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault;
  return isWrapper ? unwrap(schema.unwrap()) : schema;
}

/** The keys of an object schema with their schemas. Empty for any other schema. */
export function keysOf(schema: Schema | undefined): Map<string, Schema> {
  const shape: z.core.$ZodShape = schema instanceof z.ZodObject ? schema.shape : {};
  return new Map(Object.entries(shape).map(([key, child]) => [key, unwrap(child)]));
}

/** Returns undefined if the path contains an unknown key. */
export function schemaAt(root: Schema, path: KeyPath): Schema | undefined {
  return path.reduce(childOf, unwrap(root));
}

function childOf(schema: Schema | undefined, key: PropertyKey): Schema | undefined {
  if (schema instanceof z.ZodArray) return unwrap(schema.element);
  if (schema instanceof z.ZodRecord) return unwrap(schema.valueType);
  return keysOf(schema).get(String(key));
}
