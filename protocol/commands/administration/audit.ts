import * as z from 'zod';
import type { Cell, Column } from '../../cards.js';
import { flag } from '../../config/values.js';
import { formatTime } from '../../format.js';
import { pageOf } from '../../records/index.js';
import { defineCommand, paging } from '../definition.js';

export const AuditEntry = z.object({
  id: z.number(),
  at: z.string(),
  actor: z.string(),
  team: z.string().nullable(),
  surface: z.string().describe('Such as rest, halctl, dashboard or slack'),
  address: z.string().nullable(),
  command: z.string(),
  args: z.string().describe('As JSON, cut at 2,000 characters'),
  outcome: z.string().describe("`ok`, or the refusal's code"),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const auditCommand = defineCommand({
  name: 'audit',
  summary: 'List who changed what, or tried to, newest first.',
  access: 'admin',
  route: { method: 'GET', path: '/audit', status: 200 },
  usage: { positionals: [], examples: ['audit', 'audit --actor kim --command kill', 'audit --refused'] },
  args: z.strictObject({
    actor: z.string().min(1).optional().describe('Only those whose name has this in it'),
    command: z.string().min(1).optional().describe('Only this command'),
    refused: flag.optional().describe('Only what was refused'),
    ...paging,
  }),
  result: pageOf(AuditEntry),
  view: ({ items }) =>
    items.length === 0
      ? { notes: ['The audit trail has no such entry.'] }
      : { tables: [{ columns: COLUMNS, rows: items.map(rowOf) }] },
});

const COLUMNS: Column[] = [
  { title: 'Time' },
  { title: 'Actor' },
  { title: 'Surface', fit: 'optional' },
  { title: 'Command' },
  { title: 'Outcome' },
  { title: 'Arguments', fit: 'wide' },
];

function rowOf({ at, actor, team, surface, command, outcome, args }: AuditEntry): Cell[] {
  return [
    formatTime(at),
    team === null ? actor : `${actor} (${team})`,
    surface,
    command,
    { text: outcome, tone: outcome === 'ok' ? 'good' : 'bad' },
    args === '{}' ? '' : args,
  ];
}
