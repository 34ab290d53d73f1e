import * as z from 'zod';
import { CUSTOM_EVENT_PREFIX } from '../events/index.js';
import { jsonIn } from '../input/json.js';
import { MAX_NESTING, nestsDeeperThan } from '../input/nesting.js';
import { defineCommand, freeText } from './definition.js';

const MAX_DATA_CHARACTERS = 16_000;
/** Leaves room for the levels of the wire frame that carries the data. */
const MAX_DATA_NESTING = MAX_NESTING / 2;

export const EmitArgs = z.strictObject({
  type: z
    .string()
    .regex(
      /^custom\.[\w.-]{1,100}$/,
      `must be ${CUSTOM_EVENT_PREFIX} and a name of letters, digits, dots and dashes`,
    )
    .describe('Such as custom.deployed'),
  message: freeText(10_000).optional().describe('What people read'),
  project: z.string().min(1).optional().describe('The project that it is about'),
  data: z
    .preprocess(
      (value) => (typeof value === 'string' ? (jsonIn(value) ?? value) : value),
      z.record(z.string(), z.unknown(), 'must be a JSON object'),
    )
    .refine((data) => !nestsDeeperThan(MAX_DATA_NESTING, data), {
      error: `must be at most ${MAX_DATA_NESTING} levels deep`,
      abort: true,
    })
    .refine(
      (data) => JSON.stringify(data).length <= MAX_DATA_CHARACTERS,
      `must be at most ${MAX_DATA_CHARACTERS} characters`,
    )
    .optional()
    .describe('A JSON object, whose fields a route can compare'),
});
export type EmitArgs = z.infer<typeof EmitArgs>;

export function emittedDataOf({ message, data }: EmitArgs): Record<string, unknown> {
  return message === undefined ? { ...data } : { ...data, message };
}

export const emitCommand = defineCommand({
  name: 'emit',
  summary: 'Log an event of your own, for routes to pass on.',
  access: 'operator',
  route: { method: 'POST', path: '/events', status: 202 },
  usage: {
    positionals: ['type', 'message'],
    examples: [
      'emit custom.deployed "Version 2 is live" --project app',
      `emit custom.tests --data '{"failed": 3}'`,
    ],
  },
  args: EmitArgs,
  result: z.object({
    type: z.string(),
    eventId: z.number().nullable().describe("Null if the node's agent took it"),
  }),
  view: ({ type, eventId }) => ({
    notes: [eventId === null ? `The agent passes ${type} on.` : `${type} is event ${eventId}.`],
  }),
});
