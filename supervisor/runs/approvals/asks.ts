import * as z from 'zod';
import { type Ask, askClosed, runHandover, sessionAsked } from '../../../protocol/events/index.js';
import { answerAsk } from '../../../protocol/requests/index.js';
import { DELEGATING, type Hold } from '../../../protocol/temporal/index.js';
import { oneLine } from '../../../protocol/text.js';
import { type Capability, column, on, onEvent, type Post, type Table } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import { approvalSettled, awaitedApprovals, referApproval, runEnded } from '../hooks.js';
import type { StoredRun } from '../run.js';
import type { Runs } from '../runs.js';
import { type ApprovalInbox, signalOf, type Verdict } from './inbox.js';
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

const COLUMNS = {
  approvalId: column.text,
  runId: column.text,
  /** Null for a question that a session has put in its last message, and for which no tool waits. */
  sessionId: column.textOrNull,
  askId: column.text,
  fingerprint: column.text,
  /** Who granted the very same thing for the rest of the run. */
  alwaysBy: column.textOrNull,
  /** It is with the approver, and no person has been told of it. */
  referred: column.flag,
};

/** Sessions' permissions and questions as approvals. A decision goes straight to the node, so it needs no Temporal. */
export class SessionAsks implements Capability {
  readonly projections = [
    onEvent(sessionAsked, ({ runId, sessionId, node }, ask) => {
      const run = this.deps.runs.table.find(runId ?? '');
      if (sessionId && run?.endedAt === null && run.nodeId === node?.id) this.open(run, sessionId, ask);
    }),
    onEvent(askClosed, ({ runId }, { askId }) => {
      const ask = this.table.find({ runId: runId ?? '', askId });
      if (ask) this.deps.inbox.decide(this.deps.inbox.table.get(ask.approvalId), WITHDRAWN);
    }),
    // Denies open asks, or a `restart` would wait for a session that is blocked on one.
    onEvent(runHandover, ({ runId }) => this.decideAll(this.openAsksOf(runId ?? ''), HANDED_OVER)),
  ];
  readonly hookHandlers = [
    on(awaitedApprovals, (run) => (run.reason !== HOLD ? [] : this.openAsksOf(run.id).map(({ id }) => id))),
    on(approvalSettled, (approval, verdict) => this.onDecided(approval, verdict)),
    on(runEnded, ({ id }) => this.decideAll(this.deps.inbox.table.pendingOf(id), WITHDRAWN)),
  ];
  private readonly table: Table<'asks', typeof COLUMNS>;
  private readonly postTimeout: Post<{ id: string }>;

  constructor(private readonly deps: NodeServices & { inbox: ApprovalInbox; runs: Runs }) {
    const { inbox, store, outbox } = deps;
    this.table = store.migrate('asks', MIGRATIONS).table('asks', COLUMNS);
    this.postTimeout = outbox.timer('approval.timeout', z.object({ id: z.string() }), ({ id }) => {
      inbox.decide(inbox.table.get(id), TIMED_OUT);
    });
  }

  passToPerson(approvalId: string, why: string): void {
    const { inbox } = this.deps;
    const approval = inbox.table.get(approvalId);
    if (approval.state !== 'pending') return;

    this.table.update({ approvalId }, { referred: false });
    inbox.table.addDetail(approvalId, why);
    inbox.announce(approval);
    this.updateHold(approval.runId ?? '');
  }

  /** Keeps this question of a run's last message open, once, and withdraws any earlier one. */
  keepQuestion(run: StoredRun, question: Ask | null): void {
    const outdated = this.openAsksOf(run.id).filter(({ id }) => {
      const ask = this.table.find({ approvalId: id });
      return ask?.sessionId === null && ask.askId !== question?.askId;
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
    run: StoredRun,
    sessionId: string | null,
    { askId, fingerprint, forApprover, ...ask }: Ask,
  ): void {
    const { inbox, runs } = this.deps;
    if (this.table.has({ runId: run.id, askId })) return;

    const approval = inbox.table.add({ ...ask, nodeId: run.nodeId, project: run.project, runId: run.id });
    this.table.insert({ approvalId: approval.id, runId: run.id, sessionId, askId, fingerprint });
    const precedent = this.table
      .all({ runId: run.id, fingerprint })
      .find(({ alwaysBy }) => alwaysBy !== null);
    if (precedent) return void inbox.decide(approval, { state: 'approved', by: precedent.alwaysBy });

    if (forApprover && this.deps.hooks.call(referApproval, approval, run).includes(true))
      this.table.update({ approvalId: approval.id }, { referred: true });
    else inbox.announce(approval);
    this.updateHold(run.id);
    const { approvalTimeoutMs } = runs.policyOf(run.project);
    if (approvalTimeoutMs === null) return;
    const notBefore = new Date(Date.now() + approvalTimeoutMs);
    this.postTimeout({ id: approval.id }, { destination: 'approval-timeouts', notBefore });
  }

  private onDecided({ id, nodeId, subject }: ApprovalRow, verdict: Verdict): void {
    const { state, by, text, forRestOfRun } = verdict;
    const { posted } = this.deps;
    const ask = this.table.find({ approvalId: id });
    if (!ask) return;

    if (forRestOfRun) this.table.update({ approvalId: id }, { alwaysBy: by });
    if (ask.sessionId === null) this.reply(ask.runId, subject, verdict);
    else if (state !== 'withdrawn') {
      const granted = state !== 'denied';
      const decision = { granted, text: text ?? (granted ? '' : 'A person has denied this.') };
      const answer = { sessionId: ask.sessionId, askId: ask.askId, decision };
      posted.post({ nodeId, runId: ask.runId }, answerAsk, `approval/${id}`, answer);
    }
    this.updateHold(ask.runId, verdict);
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
    lifecycle.unblock(runId, 'answer', by ?? '');
  }

  private updateHold(runId: string, verdict?: Verdict): void {
    const open = this.openAsksOf(runId);
    const forPerson = open.find(({ id }) => !this.table.find({ approvalId: id })?.referred);
    const hold = forPerson ? holdFor(forPerson) : open[0] && holdForApprover(open[0]);
    const signal = (verdict && signalOf(verdict)) ?? (hold ? 'held' : 'released');
    this.deps.runs.lifecycle.change(runId, {
      holds: { [HOLD]: hold ?? null },
      signal,
      by: verdict?.by ?? undefined,
    });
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
