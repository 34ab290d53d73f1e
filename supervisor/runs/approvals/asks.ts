import * as z from 'zod';
import { type Ask, askClosed, runHandover, sessionAsked } from '../../../protocol/events/index.js';
import { answerAsk } from '../../../protocol/requests/index.js';
import { oneLine } from '../../../protocol/text.js';
import { DELEGATING, type Hold } from '../../../protocol/workflows/index.js';
import {
  type Capability,
  type HookHandler,
  type Hooks,
  on,
  onEvent,
  type Outbox,
  type Post,
  type Projection,
  type Store,
} from '../../core/index.js';
import type { PostedRequests } from '../../nodes/index.js';
import { approvalSettled, awaitedApprovals, referApproval, runEnded } from '../hooks.js';
import type { RunRow } from '../row.js';
import type { Runs } from '../runs.js';
import type { ApprovalInbox, Verdict } from './inbox.js';
import type { ApprovalRow } from './table.js';

const MIGRATIONS = [
  `CREATE TABLE asks (
     approval_id TEXT PRIMARY KEY REFERENCES approvals (id), run_id TEXT NOT NULL, session_id TEXT,
     ask_id TEXT NOT NULL, fingerprint TEXT NOT NULL, always_by TEXT, referred INTEGER NOT NULL DEFAULT 0, UNIQUE (run_id, ask_id));`,
];

const HOLD = 'approval';
const WITHDRAWN: Verdict = { state: 'withdrawn', by: null };
const TIMED_OUT: Verdict = {
  state: 'denied',
  by: 'timeout',
  text: 'Nobody answered in time (approval timeout). Go on without it, or report that you are blocked.',
};
const HANDED_OVER: Verdict = {
  state: 'denied',
  by: 'handover',
  text: 'This session is about to be replaced.',
};

interface AskRow {
  approval_id: string;
  run_id: string;
  /** Null for a question that a session has put in its last message, and for which no tool waits. */
  session_id: string | null;
  ask_id: string;
  /** Who granted the very same thing for the rest of the run. */
  always_by: string | null;
  /** It is with the approver, and no person has been told of it. */
  referred: number;
}

export interface AskDeps {
  inbox: ApprovalInbox;
  store: Store;
  hooks: Hooks;
  outbox: Outbox;
  posted: PostedRequests;
  runs: Runs;
}

/** Sessions' permissions and questions as approvals. A decision goes straight to the node, so it needs no Temporal. */
export class SessionAsks implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];
  private readonly postTimeout: Post<{ id: string }>;

  constructor(private readonly deps: AskDeps) {
    const { inbox, store, outbox, runs } = deps;
    store.migrate('asks', MIGRATIONS);
    this.postTimeout = outbox.timer('approval.timeout', z.object({ id: z.string() }), ({ id }) => {
      inbox.decide(inbox.table.get(id), TIMED_OUT);
    });

    this.projections = [
      onEvent(sessionAsked, ({ runId, sessionId, node }, ask) => {
        const run = runs.table.find(runId ?? '');
        if (sessionId && run?.ended_at === null && run.node_id === node?.id) this.open(run, sessionId, ask);
      }),
      onEvent(askClosed, ({ runId }, { askId }) => {
        const ask = this.select('run_id = ? AND ask_id = ?', runId, askId);
        if (ask) inbox.decide(inbox.table.get(ask.approval_id), WITHDRAWN);
      }),
      // Otherwise a `restart` would wait for the very session that it is to replace.
      onEvent(runHandover, ({ runId }) => this.decideAll(this.openAsksOf(runId ?? ''), HANDED_OVER)),
    ];
    this.hookHandlers = [
      on(awaitedApprovals, (run) => (run.reason !== HOLD ? [] : this.openAsksOf(run.id).map(({ id }) => id))),
      on(approvalSettled, (approval, verdict) => this.onDecided(approval, verdict)),
      on(runEnded, ({ id }) => this.decideAll(inbox.table.pendingOf(id), WITHDRAWN)),
    ];
  }

  passToPerson(approvalId: string, why: string): void {
    const { inbox, store } = this.deps;
    const approval = inbox.table.get(approvalId);
    if (approval.state !== 'pending') return;

    store.statement('UPDATE asks SET referred = 0 WHERE approval_id = ?').run(approvalId);
    inbox.table.addDetail(approvalId, why);
    inbox.announce(approval);
    this.updateHold(approval.run_id ?? '');
  }

  /** Keeps this question of a run's last message open, once, and withdraws any earlier one. */
  keepQuestion(run: RunRow, question: Ask | null): void {
    const outdated = this.openAsksOf(run.id).filter(({ id }) => {
      const ask = this.select('approval_id = ?', id);
      return ask?.session_id === null && ask.ask_id !== question?.askId;
    });
    this.decideAll(outdated, WITHDRAWN);
    if (question) this.open(run, null, question);
  }

  private openAsksOf(runId: string): ApprovalRow[] {
    return this.deps.inbox.table
      .pendingOf(runId)
      .filter(({ kind }) => kind === 'permission' || kind === 'question');
  }

  private decideAll(approvals: ApprovalRow[], verdict: Verdict): void {
    for (const approval of approvals) this.deps.inbox.decide(approval, verdict);
  }

  private open(
    run: RunRow,
    sessionId: string | null,
    { askId, fingerprint, forApprover, ...ask }: Ask,
  ): void {
    const { inbox, store, runs } = this.deps;
    if (this.select('run_id = ? AND ask_id = ?', run.id, askId)) return;

    const approval = inbox.table.add({ ...ask, node_id: run.node_id, project: run.project, run_id: run.id });
    store
      .statement(
        'INSERT INTO asks (approval_id, run_id, session_id, ask_id, fingerprint) VALUES (?, ?, ?, ?, ?)',
      )
      .run(approval.id, run.id, sessionId, askId, fingerprint);
    const precedent = this.select(
      'run_id = ? AND fingerprint = ? AND always_by IS NOT NULL',
      run.id,
      fingerprint,
    );
    if (precedent) return void inbox.decide(approval, { state: 'approved', by: precedent.always_by });

    if (forApprover && this.deps.hooks.call(referApproval, approval, run).includes(true))
      store.statement('UPDATE asks SET referred = 1 WHERE approval_id = ?').run(approval.id);
    else inbox.announce(approval);
    this.updateHold(run.id);
    const { approvalTimeoutMs } = runs.policyOf(run.project);
    if (approvalTimeoutMs === null) return;
    const notBefore = new Date(Date.now() + approvalTimeoutMs);
    this.postTimeout({ id: approval.id }, { destination: 'approval-timeouts', notBefore });
  }

  private onDecided({ id, node_id, subject }: ApprovalRow, verdict: Verdict): void {
    const { state, by, text, forRestOfRun } = verdict;
    const { store, posted } = this.deps;
    const ask = this.select('approval_id = ?', id);
    if (!ask) return;

    if (forRestOfRun) store.statement('UPDATE asks SET always_by = ? WHERE approval_id = ?').run(by, id);
    if (ask.session_id === null) this.reply(ask.run_id, subject, verdict);
    else if (state !== 'withdrawn') {
      const granted = state !== 'denied';
      const decision = { granted, text: text ?? (granted ? '' : 'A person has denied this.') };
      const answer = { sessionId: ask.session_id, askId: ask.ask_id, decision };
      posted.post({ nodeId: node_id, runId: ask.run_id }, answerAsk, `approval/${id}`, answer);
    }
    this.updateHold(ask.run_id);
  }

  /** An answer is a person's message with its question, so that a later session has both. */
  private reply(runId: string, question: string, verdict: Verdict): void {
    const { messages, lifecycle } = this.deps.runs;
    const { state, by, text = '' } = verdict;
    if (state === 'denied' && verdict !== HANDED_OVER)
      messages.wake(
        runId,
        'unanswered',
        `You get no answer to your question. ${text} Report what you have with hal_report.`,
      );
    if (state !== 'answered') return;

    messages.add(runId, `You asked: ${oneLine(question, 300)}\nThe answer: ${text}`, by ?? '');
    lifecycle.unblock(runId, `${by} has answered`);
  }

  private updateHold(runId: string): void {
    const open = this.openAsksOf(runId);
    const forPerson = open.find(({ id }) => !this.select('approval_id = ?', id)?.referred);
    const hold = forPerson ? holdFor(forPerson) : open[0] && holdForApprover(open[0]);
    const news = hold ? 'an approval is open' : 'no approval is open';
    this.deps.runs.lifecycle.change(runId, { holds: { [HOLD]: hold ?? null }, news });
  }

  private select(clause: string, ...values: unknown[]): AskRow | undefined {
    return this.deps.store.statement<AskRow>(`SELECT * FROM asks WHERE ${clause}`).get(...values);
  }
}

function holdFor({ id, kind, subject }: ApprovalRow): Hold {
  const grant = kind === 'question' ? `answer ${id} <text>` : `approve ${id}`;
  const detail = `The session asks${kind === 'question' ? '' : ' for'} "${oneLine(subject, 120)}". See \`approvals\`, then \`${grant}\` or \`deny ${id}\`.`;
  return { state: 'waiting', reason: 'approval', detail };
}

function holdForApprover({ subject }: ApprovalRow): Hold {
  return {
    state: null,
    reason: DELEGATING,
    detail: `The approver is deciding on "${oneLine(subject, 120)}".`,
  };
}
