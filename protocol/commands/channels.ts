import * as z from 'zod';
import { pageOf } from '../records/index.js';
import { defineCommand } from './definition.js';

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
