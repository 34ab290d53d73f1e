import { z } from 'zod';
import {
  approvalDecided,
  approvalRequested,
  type Ask,
  askClosed,
  runHandover,
  sessionAsked,
} from '../../protocol/events/index.js';
import type { Approval } from '../../protocol/records.js';
import { answerAsk } from '../../protocol/requests.js';
import { oneLine } from '../../protocol/text.js';
import type { Hold } from '../../protocol/workflows.js';
import type { EventLog, NewEvent } from '../events/index.js';
import type { PostedRequests } from '../hub/index.js';
import type { Outbox, Post } from '../outbox/index.js';
import type { Runs } from '../runs/index.js';
import type { Store } from '../store/index.js';
import { type ApprovalRow, ApprovalTable } from './table.js';

const HOLD = 'approval';

export interface Verdict {
  state: Exclude<Approval['state'], 'pending'>;
  by: string | null;
  /** For the model. */
  text?: string;
  forRestOfRun?: boolean;
}

export interface InboxNeeds {
  store: Store;
  events: EventLog;
  outbox: Outbox;
  posted: PostedRequests;
  runs: Runs;
}

/** The one inbox. A decision goes straight to the node, so it needs no Temporal. */
export class ApprovalInbox {
  readonly table: ApprovalTable;

  private readonly postTimeout: Post<{ id: string }>;

  constructor(private readonly needs: InboxNeeds) {
    const { store, events, outbox, runs } = needs;
    this.table = new ApprovalTable(store);
    this.postTimeout = outbox.kind('approval.timeout', z.object({ id: z.string() }), async ({ id }) => {
      const approval = this.table.find(id);
      const text =
        'Nobody answered in time (approval timeout). Go on without it, or report that you are blocked.';
      if (approval) this.decide(approval, { state: 'denied', by: 'timeout', text });
    });

    events.on(sessionAsked, (event, ask) => this.open(event, ask));
    events.on(askClosed, ({ runId }, { askId }) =>
      this.decideAll(runId, { state: 'withdrawn', by: null }, askId),
    );
    runs.lifecycle.changes.on('ended', ({ id }) => this.decideAll(id, { state: 'withdrawn', by: null }));
    // Otherwise a `restart` would wait for the very session that it is to replace.
    events.on(runHandover, ({ runId }) =>
      this.decideAll(runId, {
        state: 'denied',
        by: 'handover',
        text: 'This session is about to be replaced.',
      }),
    );
  }

  /** The first decision wins: one that comes later changes nothing. */
  decide(approval: ApprovalRow, { state, by, text = '', forRestOfRun = false }: Verdict): ApprovalRow {
    if (approval.state !== 'pending') return approval;
    const { store, events, posted, runs } = this.needs;
    const decided = { ...approval, state, decided_by: by, for_rest_of_run: Number(forRestOfRun) };
    const run = runs.table.get(approval.run_id);

    store.transaction(() => {
      this.table.save(decided);
      events.record(approvalDecided, runs.lifecycle.subjectOf(run), { approvalId: approval.id, state, by });
      if (state !== 'withdrawn') {
        const answer = {
          sessionId: approval.session_id,
          askId: approval.ask_id,
          decision: { granted: state !== 'denied', text },
        };
        posted.post({ nodeId: run.node_id, runId: run.id }, answerAsk, `approval/${approval.id}`, answer);
      }
      this.updateHold(run.id);
    });
    return decided;
  }

  private decideAll(runId: string | null | undefined, verdict: Verdict, onlyAskId?: string): void {
    for (const approval of this.table.pendingOf(runId ?? '')) {
      if (onlyAskId === undefined || approval.ask_id === onlyAskId) this.decide(approval, verdict);
    }
  }

  private open({ runId, sessionId, node }: NewEvent, { askId, ...ask }: Ask): void {
    const { events, runs } = this.needs;
    const run = runs.table.find(runId ?? '');
    if (!sessionId || run?.ended_at !== null || run.node_id !== node?.id) return;

    const approval = this.table.add({
      ...ask,
      project: run.project,
      run_id: run.id,
      session_id: sessionId,
      ask_id: askId,
    });
    if (!approval) return;
    const precedent = this.table.precedentOf(approval);
    if (precedent) return void this.decide(approval, { state: 'approved', by: precedent.decided_by });

    events.record(approvalRequested, runs.lifecycle.subjectOf(run), {
      approvalId: approval.id,
      kind: ask.kind,
      subject: ask.subject,
    });
    this.updateHold(run.id);

    const { approvalTimeoutMs } = runs.policyOf(run.project);
    if (approvalTimeoutMs === null) return;
    this.postTimeout(
      { id: approval.id },
      { destination: 'approval-timeouts', notBefore: new Date(Date.now() + approvalTimeoutMs) },
    );
  }

  private updateHold(runId: string): void {
    const [oldest] = this.table.pendingOf(runId);
    const news = oldest ? 'an approval is open' : 'no approval is open';
    this.needs.runs.lifecycle.change(runId, { holds: { [HOLD]: oldest ? holdFor(oldest) : null }, news });
  }
}

function holdFor({ id, kind, subject }: ApprovalRow): Hold {
  const grant = kind === 'question' ? `answer ${id} <text>` : `approve ${id}`;
  const detail = `The session asks${kind === 'question' ? '' : ' for'} "${oneLine(subject, 120)}". See \`approvals\`, then \`${grant}\` or \`deny ${id}\`.`;
  return { state: 'waiting', reason: 'approval', detail };
}
