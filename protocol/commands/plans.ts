import * as z from 'zod';
import { type Card, type Cell, type Tone, withTone, workflowLink } from '../cards.js';
import { formatAge, UNKNOWN } from '../format.js';
import { PAGES } from '../http/dashboard.js';
import { NewPlan, Plan, type Task } from '../records/plans.js';
import { pageOf, doneLabelOf } from '../records/index.js';
import { defineCommand, paging } from './definition.js';

const TONES: Partial<Record<string, Tone>> = {
  done: 'good',
  failed: 'bad',
  killed: 'bad',
  waiting: 'attention',
  paused: 'attention',
  skipped: 'muted',
};

export function taskStateCell({ state, runState, reason }: Task): Cell {
  const shown = runState ?? state;
  const qualifier = shown === 'done' && reason !== null ? doneLabelOf({ verified: false, reason }) : reason;
  const text = qualifier === null ? shown : `${shown} (${qualifier})`;
  return withTone(text, reason === 'checks_weakened' ? 'attention' : TONES[shown]);
}

export function progressOf({ tasks }: Plan): string {
  return `${tasks.filter(({ state }) => state === 'done').length} of ${tasks.length} done`;
}

export function planCard(plan: Plan): Card {
  const { id, state, branch, parentId, tasks, temporalUrl } = plan;
  const places = new Set(tasks.map(({ project, node }) => `${project} on ${node}`));
  const titles = ['Task', 'State', 'Run'].map((title) => ({ title }));
  return {
    title: `Plan ${id}: ${state}, ${progressOf(plan)}`,
    fields: [
      { label: 'Branch', value: `${branch}, in ${[...places].join(', ')}` },
      ...(parentId === null ? [] : [{ label: 'For run', value: parentId }]),
    ],
    link: workflowLink(temporalUrl),
    page: PAGES.plan(id),
    tables: [
      {
        columns: [...titles, { title: 'After', fit: 'wide' }, { title: 'Detail', fit: 'wide' }],
        rows: tasks.map((task) => [
          task.id,
          taskStateCell(task),
          task.runId ?? UNKNOWN,
          task.dependencies.join(', '),
          task.detail ?? '',
        ]),
      },
    ],
    buttons:
      state === 'failed' || state === 'cancelled'
        ? [{ label: 'Retry', command: 'plan retry', args: [id] }]
        : [],
  };
}

const byId = z.strictObject({ id: z.string().min(1).describe("The plan's id") });

/** halctl has its own `plan run`, which reads these arguments from a file. */
export const planRunCommand = defineCommand({
  name: 'plan run',
  summary: "Run a graph of tasks, each in its own worktree, and merge them into the plan's branch.",
  access: 'operator',
  route: { method: 'POST', path: '/plans', status: 202 },
  args: NewPlan,
  result: Plan,
  view: planCard,
});

export const planListCommand = defineCommand({
  name: 'plan list',
  summary: 'List plans, newest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/plans', status: 200 },
  usage: { positionals: [], examples: ['plan list'] },
  args: z.strictObject(paging),
  result: pageOf(Plan),
  view: ({ items }, _args, now) => {
    if (items.length === 0) return { notes: ['No plans yet. Start one with `halctl plan run <file>`.'] };
    const rows = items.map((plan) => [
      plan.id,
      plan.state,
      progressOf(plan),
      formatAge(plan.createdAt, now),
      plan.branch,
    ]);
    return {
      tables: [
        { columns: ['Plan', 'State', 'Tasks', 'Started', 'Branch'].map((title) => ({ title })), rows },
      ],
    };
  },
});

export const planShowCommand = defineCommand({
  name: 'plan show',
  summary: "Show a plan's tasks.",
  access: 'viewer',
  route: { method: 'GET', path: '/plans/{id}', status: 200 },
  usage: { positionals: ['id'], examples: ['plan show p7k2m9x'] },
  args: byId,
  result: Plan,
  view: planCard,
});

export const planRetryCommand = defineCommand({
  name: 'plan retry',
  summary: 'Run again the tasks that were killed or have failed, and then those that they held up.',
  access: 'operator',
  route: { method: 'POST', path: '/plans/{id}/retry', status: 202 },
  usage: { positionals: ['id'], examples: ['plan retry p7k2m9x'] },
  args: byId,
  result: Plan,
  view: planCard,
});

export const planCancelCommand = defineCommand({
  name: 'plan cancel',
  summary: "Kill a plan's live runs, and start no more. What is merged stays.",
  access: 'operator',
  route: { method: 'POST', path: '/plans/{id}/cancel', status: 202 },
  usage: { positionals: ['id'], examples: ['plan cancel p7k2m9x'] },
  args: byId,
  result: Plan,
  view: planCard,
});
