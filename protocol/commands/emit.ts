import * as z from 'zod';
import { CUSTOM_EVENTS } from '../events/index.js';
import { jsonIn } from '../input/json.js';
import { MAX_NESTING, nestsDeeperThan } from '../input/nesting.js';
import { defineCommand, prose } from './definition.js';

const LARGEST_DATA = 16_000;
/** It has to fit a frame, with that frame's own levels. */
const DEEPEST_DATA = MAX_NESTING / 2;

export const Emission = z.strictObject({
  type: z
    .string()
    .regex(
      /^custom\.[\w.-]{1,100}$/,
      `must be ${CUSTOM_EVENTS} and a name of letters, digits, dots and dashes`,
    )
    .describe('Such as custom.deployed'),
  message: prose(10_000).optional().describe('What people read'),
  project: z.string().min(1).optional().describe('The project that it is about'),
  data: z
    .preprocess(
      (value) => (typeof value === 'string' ? (jsonIn(value) ?? value) : value),
      z.record(z.string(), z.unknown(), 'must be a JSON object'),
    )
    .refine((data) => !nestsDeeperThan(DEEPEST_DATA, data), {
      error: `must be at most ${DEEPEST_DATA} levels deep`,
      abort: true,
    })
    .refine(
      (data) => JSON.stringify(data).length <= LARGEST_DATA,
      `must be at most ${LARGEST_DATA} characters`,
    )
    .optional()
    .describe('A JSON object, whose fields a route can compare'),
});
export type Emission = z.infer<typeof Emission>;

export function dataOf({ message, data }: Emission): Record<string, unknown> {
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
  args: Emission,
  result: z.object({
    type: z.string(),
    eventId: z.number().nullable().describe("Null if the node's agent took it"),
  }),
  view: ({ type, eventId }) => ({
    notes: [eventId === null ? `The agent passes ${type} on.` : `${type} is event ${eventId}.`],
  }),
});
