import * as z from 'zod';
import { describeDiffSize, DiffSize, Intervention } from '../records/work.js';
import type { Card, Cell, Column } from '../cards.js';
import { formatTime, formatCost, shortCommit, UNKNOWN } from '../format.js';
import { Run } from '../records/index.js';
import { Since } from '../input/since.js';
import { plural } from '../text.js';
import { defineCommand } from './definition.js';
import { stateCell } from './run-cards.js';

const RunSummary = Run.extend({
  diff: DiffSize.nullable().describe('Null if the node has not told'),
  interventions: z.array(Intervention),
  needsPerson: z.boolean(),
  nextStep: z.string().describe('What to do next, in a sentence'),
});
export type RunSummary = z.infer<typeof RunSummary>;

const Summary = z.object({
  since: z.string().describe('ISO 8601, UTC'),
  runs: z.array(RunSummary).describe('Those that need a person, then the newest'),
  costUsd: z.number().nullable().describe('Of these runs, from their start'),
  approximateUsd: Run.shape.approximateUsd,
});
type Summary = z.infer<typeof Summary>;

export const summaryCommand = defineCommand({
  name: 'summary',
  summary: 'Give an account of recent runs: outcome, changes, interventions, cost, and what to do next.',
  access: 'viewer',
  route: { method: 'GET', path: '/summary', status: 200 },
  usage: { positionals: [], examples: ['summary', 'summary --since 2d'] },
  args: z.strictObject({
    since: Since.default('24h').describe('Runs that were live since then: 12h, 2d, or an ISO time'),
  }),
  result: Summary,
  view: summaryCard,
});

const COLUMNS: Column[] = [
  { title: 'Run' },
  { title: 'Project' },
  { title: 'Outcome' },
  { title: 'Commit', fit: 'optional' },
  { title: 'Diff' },
  { title: 'Cost' },
  { title: 'Interventions', fit: 'wide' },
];

function summaryCard({ since, runs, ...total }: Summary): Card {
  if (runs.length === 0) return { notes: [`No run has been live since ${formatTime(since)}.`] };

  const cost = total.costUsd === null ? '' : `, ${formatCost(total)} in all`;
  return {
    title: `${plural(runs.length, 'run')} since ${formatTime(since)}${cost}`,
    notes: runs.map(nextStepNote),
    tables: [{ columns: COLUMNS, rows: runs.map(accountRow) }],
  };
}

function nextStepNote({ id, project, needsPerson, nextStep }: RunSummary): Cell {
  const text = `${project} (${id}): ${nextStep}`;
  return needsPerson ? { text, tone: 'attention' } : text;
}

function accountRow(run: RunSummary): Cell[] {
  return [
    run.id,
    run.project,
    stateCell(run),
    shortCommit(run.commit),
    run.diff ? describeDiffSize(run.diff) : UNKNOWN,
    formatCost(run),
    run.interventions.map(describeIntervention).join(', ') || 'none',
  ];
}

function describeIntervention({ kind, cause, count }: Intervention): string {
  return `${plural(count, kind.replace('_', ' '))} (${cause})`;
}
