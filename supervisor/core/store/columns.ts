// How a table's columns are declared: a zod schema for each, under its name in camel case.
import * as z from 'zod';

export type Columns = Record<string, z.ZodType>;
export type RowOf<Shape extends Columns> = { [Name in keyof Shape]: z.output<Shape[Name]> };

type OptionalNames<Shape extends Columns> = {
  [Name in keyof Shape]: null extends z.output<Shape[Name]>
    ? Name
    : undefined extends z.input<Shape[Name]>
      ? Name
      : never;
}[keyof Shape];
/** A column that takes null, or has a default, may be left out. */
export type NewRowOf<Shape extends Columns> = Omit<RowOf<Shape>, OptionalNames<Shape>> &
  Partial<RowOf<Shape>>;

export type Decoder = (stored: unknown) => unknown;

const decoders = new WeakMap<z.ZodType, Decoder>();

function decodedBy<Schema extends z.ZodType>(schema: Schema, decode: Decoder): Schema {
  decoders.set(schema, decode);
  return schema;
}

export const column = {
  text: z.string(),
  textOrNull: z.string().nullable(),
  number: z.number(),
  numberOrNull: z.number().nullable(),
  /** SQLite fills it in: a row's number, or a DEFAULT. */
  generated: z.number().default(0),
  /** Stored as 0 or 1. It needs a DEFAULT, if an insert leaves it out. */
  flag: decodedBy(z.boolean().default(false), (stored) => stored === 1),
  json<Schema extends z.ZodType>(schema: Schema): Schema {
    let compiled: z.ZodType | undefined;
    return decodedBy(schema.clone(), (stored) =>
      (compiled ??= z.compile(schema)).parse(JSON.parse(String(stored))),
    );
  },
};

export function decoderOf(schema: z.ZodType): Decoder | undefined {
  return decoders.get(schema);
}

export function encode(value: unknown): unknown {
  if (typeof value === 'boolean') return Number(value);
  const isJson = typeof value === 'object' && value !== null && !Buffer.isBuffer(value);
  return isJson ? JSON.stringify(value) : (value ?? null);
}

export function toSnakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

export function toCamelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_match, letter: string) => letter.toUpperCase());
}
