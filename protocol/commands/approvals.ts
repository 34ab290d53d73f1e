import * as z from 'zod';
import type { Button, Card } from '../cards.js';
import { formatAge } from '../format.js';
import { Approval, ApprovalState, pageOf } from '../records/index.js';
import { type Access, defineCommand, paging, freeText } from './definition.js';

const MAX_OPEN_BUTTONS = 10;

const id = z.string().min(1).describe('The id that `approvals` shows');

/** Only an admin may approve an install on a node, or raise a budget. */
export function accessToDecide({ kind }: Pick<Approval, 'kind'>): Access {
  return kind === 'provision' || kind === 'budget' ? 'admin' : 'operator';
}

export function approvalButtons({ id: approvalId, kind, state, options }: Approval): Button[] {
  if (state !== 'pending') return [];
  const answer = (label: string, text: string): Button => ({
    label,
    command: 'answer',
    args: [approvalId, text],
  });
  const grants: Button[] =
    kind === 'question'
      ? [
          ...options.map((option) => answer(option, option)),
          { ...answer('Answer', 'TEXT'), only: 'terminal' },
        ]
      : [{ label: 'Approve', command: 'approve', args: [approvalId] }];
  return [
    ...grants,
    { label: kind === 'review' ? 'Roll back' : 'Deny', command: 'deny', args: [approvalId] },
  ];
}

/** Uses fields, because a table would truncate the command that the person has to judge. */
function approvalsCard(approvals: Approval[], now: Date): Card {
  return {
    fields: approvals.flatMap(
      ({ id: approvalId, project, node, state, decidedBy, createdAt, subject, detail }) => [
        { label: approvalId, value: subject },
        ...(detail && state === 'pending' ? [{ label: '', value: detail }] : []),
        {
          label: '',
          value: {
            text: `${project} on ${node}, ${formatAge(createdAt, now)}, ${state}${decidedBy ? ` by ${decidedBy}` : ''}`,
            tone: 'muted' as const,
          },
        },
      ],
    ),
  };
}

/** In a chat each approval gets an Open button, because a bare Approve would not say which one it means. */
function listButtons(approvals: Approval[]): Button[] {
  const pending = approvals.filter(({ state }) => state === 'pending');
  return [
    ...pending
      .slice(0, 1)
      .flatMap(approvalButtons)
      .map((button): Button => ({ ...button, only: 'terminal' })),
    ...pending.slice(0, MAX_OPEN_BUTTONS).map(({ id: own }): Button => ({
      label: `Open ${own}`,
      command: 'approvals',
      args: [own],
      only: 'chat',
    })),
  ];
}

export const approvalsCommand = defineCommand({
  name: 'approvals',
  summary:
    'List the permissions, questions, installs, budgets and reviews that wait for a person, oldest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/approvals', status: 200 },
  usage: { positionals: ['id'], examples: ['approvals', 'approvals --state all', 'approvals a7k2m9'] },
  args: z.strictObject({
    id: id.optional().describe('Only this one, whatever its state'),
    node: z.string().min(1).optional().describe('Only those of this node'),
    state: z.enum([...ApprovalState.options, 'all']).default('pending'),
    ...paging,
  }),
  result: pageOf(Approval),
  view({ items }, args, now) {
    if (items.length === 0) return { notes: ['No approvals.'] };
    return {
      ...approvalsCard(items, now),
      buttons: args.id === undefined ? listButtons(items) : items.flatMap(approvalButtons),
    };
  },
});

/** The first approval that was named, plus every approval that the command decided. */
const DecisionResult = Approval.extend({ decided: z.array(Approval) });

export const approveCommand = defineCommand({
  name: 'approve',
  summary:
    'Grant permissions, reviews, installs or budgets: all that are named, or none. The last two take an admin.',
  access: 'operator',
  route: { method: 'POST', path: '/approvals/{id}/approve', status: 202 },
  usage: {
    positionals: ['id', 'more'],
    examples: ['approve a7k2m9', 'approve a7k2m9 a3x8dq', 'approve app --always'],
  },
  args: z.strictObject({
    id: id.describe("An approval's id, or a run or a project for all of its pending permissions"),
    more: z.array(id).max(1000).optional().describe('Further ones'),
    always: z.boolean().optional().describe('Also grant the very same thing for the rest of that run'),
  }),
  result: DecisionResult,
  view: ({ decided }, _args, now) => approvalsCard(decided, now),
});

export const approveProvisionCommand = defineCommand({
  name: 'approve provision',
  summary: 'Let a node run the command that `approvals` shows for a package.',
  access: 'admin',
  route: { method: 'POST', path: '/env/approve', status: 202 },
  usage: {
    positionals: ['node', 'package'],
    examples: ['approve provision build-1 java', 'approve provision --all-nodes cmake'],
  },
  args: z.strictObject({
    node: z.string().min(1).optional().describe('The node. Leave it out with allNodes'),
    package: z.string().min(1).optional().describe('The package, or `repository` for a clone, or `disk`'),
    allNodes: z.boolean().optional().describe('On every node that is asking for it now'),
  }),
  result: DecisionResult,
  view: ({ decided }, _args, now) => approvalsCard(decided, now),
});

export const denyCommand = defineCommand({
  name: 'deny',
  summary:
    'Refuse a permission, a question or an install, which also stops an approved one. A session goes on without it. To deny a review rolls its run back.',
  access: 'operator',
  route: { method: 'POST', path: '/approvals/{id}/deny', status: 202 },
  usage: { positionals: ['id', 'reason'], examples: ['deny a7k2m9 "Use the staging database"'] },
  args: z.strictObject({ id, reason: freeText(10_000).optional().describe('What the model reads') }),
  result: Approval,
  view: (approval, _args, now) => approvalsCard([approval], now),
});

export const answerCommand = defineCommand({
  name: 'answer',
  summary: "Answer a session's question.",
  access: 'operator',
  route: { method: 'POST', path: '/approvals/{id}/answer', status: 202 },
  usage: { positionals: ['id', 'text'], examples: ['answer a7k2m9 SQLite'] },
  args: z.strictObject({
    id,
    text: freeText(10_000).describe('The answer; a line for each, if there are several questions'),
  }),
  result: Approval,
  view: (approval, _args, now) => approvalsCard([approval], now),
});
