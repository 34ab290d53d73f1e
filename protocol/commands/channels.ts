import * as z from 'zod';
import { CUSTOM_EVENTS } from '../events/index.js';
import { MAX_NESTING, nestsDeeperThan } from '../input/nesting.js';
import { pageOf } from '../records.js';
import { defineCommand, prose } from './definition.js';

const LARGEST_DATA = 16_000;
/** It has to fit a frame, with that frame's own levels. */
const DEEPEST_DATA = MAX_NESTING / 2;

const Trial = z.object({
  target: z.string().describe("A channel, or a chat's name for its commands and buttons"),
  ok: z.boolean(),
  detail: z.string(),
});
export type Trial = z.infer<typeof Trial>;

export const channelsTestCommand = defineCommand({
  name: 'channels test',
  summary: 'Send a message to each channel, and say what does not work and why.',
  access: 'operator',
  fleetWide: true,
  route: { method: 'POST', path: '/channels/test', status: 200 },
  usage: { positionals: ['channel'], examples: ['channels test', 'channels test discord#alerts'] },
  args: z.strictObject({
    channel: z.string().min(1).optional().describe('Only this one, or only those of one chat'),
  }),
  result: pageOf(Trial),
  view: ({ items }) => ({
    fields: items.map(({ target, ok, detail }) => ({
      label: target,
      value: { text: detail, tone: ok ? 'good' : 'bad' },
    })),
  }),
  passed: ({ items }) => items.every(({ ok }) => ok),
});

function parseIfJson(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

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
    .preprocess(parseIfJson, z.record(z.string(), z.unknown(), 'must be a JSON object'))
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
