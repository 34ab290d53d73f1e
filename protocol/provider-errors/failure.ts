import * as z from 'zod';

/** A model provider's error, as much of it as the harness passes on. */
export const ProviderFailure = z.object({
  message: z.string(),
  status: z.number().optional(),
  /** By lower-case name. */
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string().optional(),
  /** What the harness itself calls the error. */
  harnessCode: z.string().optional(),
  /** How long the harness was told to wait. */
  retryAfterMs: z.number().optional(),
});
export type ProviderFailure = z.infer<typeof ProviderFailure>;

/** A failure's plain values by their field's name, in lower case and without `_` or `-`. */
export type Fields = Map<string, string[]>;

const MAX_CHARACTERS = 100_000;

/** Each provider nests its fields differently, and a gateway or a harness may quote that JSON inside a string. */
export function fieldsOf({ message, headers = {}, body = '' }: ProviderFailure): Fields {
  const fields: Fields = new Map();

  function add(name: string, value: unknown): unknown {
    if (typeof value !== 'string' && typeof value !== 'number') return value;
    const key = name.toLowerCase().replace(/[_-]/g, '');
    const text = String(value).slice(0, MAX_CHARACTERS);
    const around = ['message', 'raw', 'details'].includes(key) ? addQuotedJson(text) : undefined;
    if (around === undefined) fields.set(key, [...(fields.get(key) ?? []), text]);
    else add('detail', around);
    return value;
  }

  /** Gives the words around the JSON, if there is any. */
  function addQuotedJson(text: string): string | undefined {
    const [start, end] = [text.indexOf('{'), text.lastIndexOf('}') + 1];
    try {
      JSON.parse(text.slice(start, end), add);
      return text.slice(0, start) + text.slice(end);
    } catch {
      return undefined;
    }
  }

  add('message', message);
  add('message', body);
  for (const [name, value] of Object.entries(headers)) add(name, value);
  return fields;
}

export function valuesOf(fields: Fields, ...names: string[]): string[] {
  return names.flatMap((name) => fields.get(name) ?? []);
}
