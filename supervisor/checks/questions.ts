import type { Hold, Pending } from '../../protocol/temporal/index.js';
import { type Capability, on } from '../core/index.js';
import {
  type ApprovalRow,
  approvalSettled,
  awaitedApprovals,
  PERSON_HOLD,
  type RunServices,
  runUpdated,
  signalOf,
  type StoredRun,
} from '../runs/index.js';

const KINDS = ['review', 'result'];

/** Approvals about a run's result. The run waits for one under the person's hold, so whatever ends that wait withdraws it. */
export class ResultQuestions implements Capability {
  readonly hookHandlers = [
    on(awaitedApprovals, ({ id, reason }) =>
      reason === 'approval' ? this.openOf(id).map((open) => open.id) : [],
    ),
    on(runUpdated, ({ id }) => {
      for (const approval of this.openOf(id))
        if (this.deps.runs.holds.find(id, PERSON_HOLD)?.reason !== 'approval')
          this.deps.inbox.decide(approval, { state: 'withdrawn', by: null });
    }),
    on(approvalSettled, (approval, { by }) => {
      const [{ kind, runId }, signal] = [approval, signalOf(approval)];
      if (KINDS.includes(kind) && runId !== null && signal && by !== null)
        this.deps.runs.lifecycle.unblock(runId, signal, by);
    }),
  ];

  constructor(private readonly deps: RunServices) {}

  /** Call inside a transaction. `describeWait` words the hold, given the approval's id. */
  ask(
    { id: runId, nodeId, project }: StoredRun,
    question: { kind: 'review' | 'result'; subject: string; detail: string },
    describeWait: (approvalId: string) => string,
  ): Pending & { approvalId: string } {
    const approval = this.deps.inbox.table.add({ ...question, nodeId, project, runId });
    this.deps.inbox.announce(approval);
    const hold: Hold = { state: 'waiting', reason: 'approval', detail: describeWait(approval.id) };
    this.deps.runs.lifecycle.change(runId, { set: { backoff: null }, holds: { [PERSON_HOLD]: hold } });
    return { status: 'pending', waitingFor: `approval ${approval.id}`, approvalId: approval.id };
  }

  private openOf(runId: string): ApprovalRow[] {
    return this.deps.inbox.table.pendingOf(runId).filter(({ kind }) => KINDS.includes(kind));
  }
}
