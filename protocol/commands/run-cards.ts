import {
  type Button,
  type Card,
  type Cell,
  fieldsFrom,
  type Table,
  type Tone,
  withTone,
  workflowLink,
} from '../cards.js';
import {
  formatAge,
  formatClock,
  formatCost,
  formatCount,
  formatUsd,
  shortCommit,
  UNKNOWN,
} from '../format.js';
import { DEFAULT_HARNESS } from '../harnesses.js';
import { PAGES } from '../http/dashboard.js';
import { type Run, type RunState, type Session, doneLabelOf } from '../records/index.js';
import { inTreeOrder } from '../records/run-tree.js';
import { oneLine, shorten } from '../text.js';

const STATE_TONES: Partial<Record<RunState, Tone>> = {
  waiting: 'attention',
  paused: 'attention',
  done: 'good',
  failed: 'bad',
  killed: 'muted',
};

export function needsPerson({ state, reason }: Pick<Run, 'state' | 'reason'>): boolean {
  return state === 'waiting' || state === 'paused' || reason === 'gate';
}

/** These runs produce an answer and no commit, so they are never labelled "unverified". */
const ANSWER_ONLY_DUTIES: Run['duty'][] = ['review', 'approval', 'conversation'];

export function stateCell({ state, reason, verified, duty, resumesAt }: Run): Cell {
  const isQualified = state === 'done' && !verified && !ANSWER_ONLY_DUTIES.includes(duty);
  const qualifier = isQualified ? doneLabelOf({ verified, reason }) : reason;
  const until = resumesAt ? ` until ${formatClock(Date.parse(resumesAt), Date.now())}` : '';
  const text = qualifier ? `${state} (${qualifier}${until})` : state;
  return withTone(text, reason === 'checks_weakened' ? 'attention' : STATE_TONES[state]);
}

/** Warnings about how a run started. A gate that holds the run is left out, because `detail` already names it. */
export function noticesOf({ notice, gates, caveats }: Run): string[] {
  const warnings = gates.map(({ effect, message }) => (effect === 'held' ? null : message));
  return [notice, ...warnings, ...caveats].filter((text) => text !== null);
}

export function runCard(run: Run): Card {
  const fields = {
    State: stateCell(run),
    Node: run.node,
    Harness: run.harness === DEFAULT_HARNESS ? null : run.harness,
    Role: run.role,
    Parent: run.parentId,
    Goal: run.goal && shorten(run.goal, 500),
    Base: run.base,
    Branch: run.branch,
    Worktree: run.worktree,
    Plan: run.planId,
    Verify: run.verify,
    Summary: run.summary,
    Commit: run.commit && shortCommit(run.commit),
    Cost: run.costUsd === null ? null : formatCost(run),
    Budget: run.endedAt === null && run.budgetUsd !== null ? formatUsd(run.budgetUsd) : null,
  };
  return {
    title: `Run ${run.id} on ${run.project}`,
    notes: [
      ...[run.detail, ...noticesOf(run)].filter((note) => note !== null),
      ...run.cautions.map((text): Cell => ({ text, tone: 'attention' })),
    ],
    fields: fieldsFrom(fields),
    preformatted: run.endedAt !== null && run.result !== run.summary ? (run.result ?? undefined) : undefined,
    buttons: needsPerson(run) ? nextSteps(run) : [],
    link: workflowLink(run.temporalUrl),
    page: PAGES.run(run.id),
  };
}

function nextSteps({ id, reason }: Run): Button[] {
  if (reason === 'approval' || reason === 'budget')
    return [{ label: 'Approvals', command: 'approvals', args: [] }];
  if (reason === 'halted') return [{ label: 'Release', command: 'release', args: [] }];
  return [
    { label: 'Resume', command: 'resume', args: [id] },
    { label: 'Kill', command: 'kill', args: [id] },
  ];
}

export function runsTable(runs: Run[], now: Date): Table {
  return {
    columns: [
      { title: 'Run' },
      { title: 'Project' },
      { title: 'State' },
      { title: 'Node', fit: 'optional' },
      { title: 'Cost' },
      { title: 'Started', fit: 'optional' },
      { title: 'Goal', fit: 'wide' },
    ],
    rows: inTreeOrder(runs).map(({ run, depth }) => [
      depth === 0 ? run.id : `${'│'.repeat(depth - 1)}└ ${run.id}`,
      run.project,
      stateCell(run),
      run.node,
      formatCost(run),
      formatAge(run.createdAt, now),
      oneLine([run.role, run.goal].filter(Boolean).join(': ') || UNKNOWN, 200),
    ]),
  };
}

function contextUse({ contextTokens, contextLimit }: Session): string {
  if (contextTokens === null) return UNKNOWN;
  return contextLimit ? `${Math.round((100 * contextTokens) / contextLimit)}%` : formatCount(contextTokens);
}

export function sessionsTable(sessions: Session[], now: Date): Table {
  return {
    columns: [
      { title: 'Session', fit: 'optional' },
      { title: 'Project' },
      { title: 'Status' },
      { title: 'Tokens' },
      { title: 'Context' },
      { title: 'Compactions', fit: 'optional' },
      { title: 'Active' },
      { title: 'Task', fit: 'wide' },
    ],
    rows: sessions.map((session) => [
      session.id,
      session.project ?? UNKNOWN,
      session.status,
      formatCount(session.tokens.total),
      contextUse(session),
      String(session.compactions),
      formatAge(session.lastActivityAt, now),
      session.currentTask ?? UNKNOWN,
    ]),
  };
}
