import * as z from 'zod';
import type { Cell, Column } from '../cards.js';
import { describeEvent } from '../events/index.js';
import { formatTime, UNKNOWN } from '../format.js';
import { Event, pageOf } from '../records/index.js';
import { defineCommand, type Input, pageSize, paging } from './definition.js';

/** Server-sent events: each message has an Event as its data, and that event's id as its id. */
export const EVENT_STREAM_PATH = '/events/stream';

const DEFAULT_TAIL = 50;

export const EventFilter = z.strictObject({
  project: z.string().optional().describe('Only events of this project'),
  type: z.string().optional().describe('Only events of this type'),
  except: z.string().optional().describe('No events of these types, with commas between them'),
  run: z.string().optional().describe('Only events of this run'),
  after: z.string().regex(/^\d+$/, 'must be an event id').optional().describe('Only events after this id'),
});
export type EventFilter = z.infer<typeof EventFilter>;

export const EVENT_COLUMNS: Column[] = [
  { title: 'Time' },
  { title: 'Source' },
  { title: 'Event' },
  { title: 'Detail', fit: 'wide' },
];

export function eventRow(event: Event): Cell[] {
  return [
    { text: formatTime(event.at), tone: 'muted' },
    event.project ?? event.node ?? UNKNOWN,
    event.type,
    describeEvent(event),
  ];
}

/** `logs 20` means the newest 20. A project whose name is a number needs both: `logs 2048 20`. */
function readNumberAsTail(input: Input): Input {
  const { project, ...rest } = input;
  const isCount = input.tail === undefined && typeof project === 'string' && /^\d+$/.test(project);
  return isCount ? { ...rest, tail: Number(project) } : input;
}

/** Without `after`, default to the newest events and not the oldest. */
function withTail(input: Input): Input {
  if (input.tail !== undefined || input.after !== undefined) return input;
  return { ...input, tail: pageSize.safeParse(input.limit).data ?? DEFAULT_TAIL };
}

export const logsCommand = defineCommand({
  name: 'logs',
  summary: 'Show events, oldest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/events', status: 200 },
  usage: {
    positionals: ['project', 'tail'],
    examples: ['logs app 20', 'logs --type run.waiting'],
    prepare: (input) => withTail(readNumberAsTail(input)),
  },
  args: EventFilter.extend({
    tail: pageSize.optional().describe('Only the newest so many'),
    limit: paging.limit,
  }),
  result: pageOf(Event),
  view: ({ items }) =>
    items.length > 0
      ? { tables: [{ columns: EVENT_COLUMNS, rows: items.map(eventRow) }] }
      : { notes: ['No events.'] },
});
