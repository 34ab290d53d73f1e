import type { z } from 'zod';

export interface EventType<Data> {
  type: string;
  meaning: string;
  data: z.ZodType<Data>;
  /** Summarises an event's data. Returns undefined if the data does not match the schema. */
  describe(data: unknown): string | undefined;
}

export type EventData = Record<string, unknown>;

export function defineEvent<Data extends EventData>(definition: {
  type: string;
  meaning: string;
  data: z.ZodType<Data>;
  describe?: (data: Data) => string;
}): EventType<Data> {
  return {
    ...definition,
    describe(data) {
      const parsed = definition.data.safeParse(data);
      return parsed.success ? (definition.describe?.(parsed.data) ?? '') : undefined;
    },
  };
}
