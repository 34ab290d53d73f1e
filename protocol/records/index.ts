import * as z from 'zod';
import { ASSUMED_HARNESSES, DEFAULT_HARNESS, HarnessInfo } from '../harnesses.js';
import { approximateUsd } from './cost.js';
import { GateOutcome } from './gates.js';

const time = z.string().describe('ISO 8601, UTC');

export const Resources = z.object({ cpuPercent: z.number(), ramUsedMb: z.number(), diskUsedGb: z.number() });
export type Resources = z.infer<typeof Resources>;

export const Node = z.object({
  id: z.string(),
  name: z.string(),
  hostname: z.string(),
  address: z.string(),
  status: z.enum(['online', 'degraded', 'offline']),
  detail: z.string().nullable().describe('Why the node is degraded or offline'),
  projects: z.array(z.string()),
  harnesses: z.array(HarnessInfo).default(ASSUMED_HARNESSES),
  maxRuns: z.number().nullable().describe('How many runs may be at work on it at once'),
  draining: z.boolean().describe('It takes no new runs'),
  needsUpgrade: z.boolean().default(false).describe('Its agent is too old to be given work'),
  resources: Resources.nullable(),
  version: z.string(),
  build: z.string().nullable().default(null).describe("The SHA-256 of its agent's file"),
  connectedAt: time,
  lastHeartbeatAt: time,
});
export type Node = z.infer<typeof Node>;

/** A session that has been idle for this long counts as stale. */
export const LONG_IDLE_MS = 48 * 60 * 60 * 1000;

export const Session = z.object({
  id: z.string(),
  node: z.string(),
  project: z.string().nullable(),
  runId: z.string().nullable(),
  parentId: z.string().nullable(),
  status: z.enum(['busy', 'idle', 'asking', 'error', 'unreachable', 'ended']),
  model: z.string().nullable(),
  tokens: z.object({ prompt: z.number(), completion: z.number(), total: z.number() }),
  contextTokens: z.number().nullable(),
  contextLimit: z.number().nullable(),
  compactions: z.number(),
  currentTask: z.string().nullable(),
  attach: z.string().nullable().describe('The command that, on its node, attaches a terminal to the session'),
  costUsd: z.number().nullable(),
  approximateUsd,
  startedAt: time,
  lastActivityAt: time,
});
export type Session = z.infer<typeof Session>;

export const RunState = z.enum([
  'queued',
  'working',
  'handover',
  'verifying',
  'paused',
  'waiting',
  'done',
  'killed',
  'failed',
]);
export type RunState = z.infer<typeof RunState>;

export type FinalState = Extract<RunState, 'done' | 'killed' | 'failed'>;

export function isFinal(state: RunState): state is FinalState {
  return state === 'done' || state === 'killed' || state === 'failed';
}

/** A child run's purpose. `conversation` talks with a person, `task` is a plan's, and `approval` judges an ask. */
export const Duty = z.enum(['delegate', 'conversation', 'task', 'approval', 'review']);
export type Duty = z.infer<typeof Duty>;

export const Origin = z.object({
  kind: z.enum(['person', 'dependency', 'plan', 'delegation']),
  by: z.string().describe('Who or what has started it'),
});
export type Origin = z.infer<typeof Origin>;

export const Run = z.object({
  id: z.string(),
  project: z.string(),
  node: z.string(),
  state: RunState,
  reason: z.string().nullable(),
  detail: z.string().nullable().describe('The reason in a sentence, with what to do'),
  resumesAt: time
    .nullable()
    .default(null)
    .describe('When the usage limit that holds it ends, if that is known'),
  approvalIds: z.array(z.string()).default([]).describe('The pending approvals that its reason waits for'),
  notice: z.string().nullable().describe('What a person should know about the run'),
  cautions: z.array(z.string()).default([]).describe('What to know before trusting its result'),
  gates: z.array(GateOutcome).default([]).describe('How its gates stood when they were last checked'),
  goal: z.string().nullable(),
  verify: z.string().nullable(),
  harness: z.string().default(DEFAULT_HARNESS),
  caveats: z.array(z.string()).default([]).describe('What a live run has to do without on its harness'),
  model: z.string().nullable(),
  role: z.string().nullable(),
  sessionId: z.string().nullable(),
  sessionIds: z.array(z.string()),
  costUsd: z.number().nullable().describe('With that of the runs below it'),
  approximateUsd,
  budgetUsd: z.number().nullable().describe('Its own limit, with any raise'),
  branch: z.string().nullable(),
  worktree: z.string().nullable().describe("Its directory, if that is not the project's own"),
  base: z.string().nullable().default(null).describe('The branch or commit that its worktree starts from'),
  baseCommit: z.string().nullable(),
  commit: z.string().nullable().describe('Its result: the commit on its branch that was checked'),
  verified: z.boolean(),
  summary: z.string().nullable(),
  result: z.string().nullable().default(null).describe("Its session's account of the work, in full"),
  parentId: z.string().nullable(),
  origin: Origin,
  duty: Duty.nullable().default(null).describe('What it is to its parent'),
  planId: z.string().nullable(),
  workflowId: z.string(),
  temporalUrl: z.string().nullable(),
  createdAt: time,
  endedAt: time.nullable(),
});
export type Run = z.infer<typeof Run>;

/** The label of a done run, shared by every surface. */
export function doneLabelOf({ verified, reason }: Pick<Run, 'verified' | 'reason'>): string {
  if (reason === 'no_changes') return 'no changes';
  return verified ? 'verified' : 'unverified';
}

export const Milestone = z.object({
  id: z.string(),
  project: z.string(),
  node: z.string(),
  runId: z.string().nullable().describe('Null for a baseline'),
  commit: z.string(),
  summary: z.string().nullable(),
  remote: z.string().nullable(),
  ref: z.string().nullable().describe('Null unless it is published'),
  problem: z.string().nullable().describe('Why a push failed'),
  at: time,
});
export type Milestone = z.infer<typeof Milestone>;

export const ApprovalState = z.enum(['pending', 'approved', 'denied', 'answered', 'withdrawn']);

export const Approval = z.object({
  id: z.string(),
  kind: z.enum(['permission', 'question', 'provision', 'budget', 'review', 'result']),
  state: ApprovalState,
  node: z.string(),
  project: z.string(),
  runId: z.string().nullable(),
  subject: z.string(),
  detail: z.string(),
  options: z.array(z.string()).describe('The answers that a question offers'),
  decidedBy: z.string().nullable(),
  createdAt: time,
});
export type Approval = z.infer<typeof Approval>;

export const Event = z.object({
  id: z.number(),
  at: time,
  type: z.string(),
  node: z.string().nullable(),
  project: z.string().nullable(),
  runId: z.string().nullable(),
  sessionId: z.string().nullable(),
  data: z.record(z.string(), z.unknown()),
});
export type Event = z.infer<typeof Event>;

export const Alert = z.object({ cause: z.string(), message: z.string(), hint: z.string(), raisedAt: time });
export type Alert = z.infer<typeof Alert>;

export interface Page<Item> {
  items: Item[];
  /** The `after` of the following page, or null on the last one. */
  next: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}
