import * as z from 'zod';
import type { Card, Cell } from '../cards.js';
import { Alert, pageOf, Run, Session } from '../records/index.js';
import { inTreeOrder } from '../records/run-tree.js';
import { defineCommand, paging, target } from './definition.js';
import { needsPerson, runCard, runsTable, sessionsTable } from './run-cards.js';
import { plural } from '../text.js';

const Status = z.object({
  runs: z.array(Run),
  sessions: z.array(Session),
  alerts: z.array(Alert),
  pendingApprovals: z.number().describe('Of all the projects that the caller may see'),
});
type Status = z.infer<typeof Status>;

export const statusCommand = defineCommand({
  name: 'status',
  summary: "Show what needs a person, then live runs and each project's latest.",
  access: 'viewer',
  route: { method: 'GET', path: '/status', status: 200 },
  usage: { positionals: ['target'], examples: ['status', 'status app'] },
  args: z.strictObject({ target: target.optional() }),
  result: Status,
  view(status, args, now) {
    const [top, other] = inTreeOrder(status.runs).filter(({ depth }) => depth === 0);
    const isSingleTree = args.target !== undefined && top && !other;
    const card = isSingleTree ? treeCard(top.run, status.runs, now) : overview(status.runs, now);
    const sessions = status.sessions.length > 0 ? [sessionsTable(status.sessions, now)] : [];
    return {
      ...card,
      notes: [
        ...alertNotes(status),
        ...(args.target === undefined ? approvalNotes(status) : []),
        ...(card.notes ?? []),
      ],
      fields: [...(card.fields ?? []), ...(args.target === undefined ? [] : attachFields(status))],
      tables: [...(card.tables ?? []), ...sessions],
    };
  },
});

function alertNotes({ alerts }: Status): Cell[] {
  return alerts.map(({ message, hint }) => ({ text: `${message} ${hint}`, tone: 'bad' }));
}

/** Shown separately, because an install's approval may belong to no run. */
function approvalNotes({ pendingApprovals }: Status): Cell[] {
  if (pendingApprovals === 0) return [];
  return [
    { text: `${plural(pendingApprovals, 'approval')} to decide: see \`approvals\`.`, tone: 'attention' },
  ];
}

function attachFields({ sessions }: Status): NonNullable<Card['fields']> {
  return sessions.flatMap(({ attach, node, status }) =>
    attach && status !== 'ended' ? [{ label: `Attach, on ${node}`, value: attach }] : [],
  );
}

function treeCard(top: Run, runs: Run[], now: Date): Card {
  const card = runCard(top);
  const below = runs.filter((run) => run !== top);
  if (below.length === 0) return card;
  return { ...card, notes: [...(card.notes ?? []), ...runNotes(below)], tables: [runsTable(runs, now)] };
}

function runNotes(runs: Run[]): Cell[] {
  return runs
    .filter((run) => needsPerson(run) || run.reason === 'checks_weakened')
    .map((run) => ({ text: `${run.project} (${run.id}): ${run.detail}`, tone: 'attention' }));
}

function overview(runs: Run[], now: Date): Card {
  if (runs.length === 0) return { notes: ['No runs yet. Start one with `halctl start <project> "<goal>"`.'] };

  const stuck = runs.filter(needsPerson);
  return {
    notes: runNotes(runs),
    tables: [runsTable([...stuck, ...runs.filter((run) => !needsPerson(run))], now)],
  };
}

export const sessionsCommand = defineCommand({
  name: 'sessions',
  summary: 'List sessions, newest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/sessions', status: 200 },
  args: z.strictObject({
    project: z.string().optional().describe('Only sessions of this project'),
    ...paging,
  }),
  result: pageOf(Session),
  view: ({ items }, _args, now) => ({ tables: [sessionsTable(items, now)] }),
});
