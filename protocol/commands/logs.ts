import { z } from 'zod';
import type { Cell, Column } from '../cards.js';
import { describeEvent } from '../events/index.js';
import { formatTime, UNKNOWN } from '../format.js';
import { Event, pageOf } from '../records.js';
import { defineCommand, pageSize, paging } from './definition.js';

/** Server-sent events: each message has an Event as its data, and that event's id as its id. */
export const EVENT_STREAM_PATH = '/events/stream';

export const EventFilter = z.strictObject({
  project: z.string().optional().describe('Only events of this project'),
  type: z.string().optional().describe('Only events of this type'),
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

export const logsCommand = defineCommand({
  name: 'logs',
  summary: 'Show events, oldest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/events', status: 200 },
  usage: { positionals: ['project', 'tail'], examples: ['logs app 20', 'logs --type run.waiting'] },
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
