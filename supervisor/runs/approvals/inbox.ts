import { EventEmitter } from 'node:events';
import { approvalDecided, approvalRequested } from '../../../protocol/events/index.js';
import type { Approval } from '../../../protocol/records.js';
import type { EventLog, Store, Subject } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import { type ApprovalRow, ApprovalTable } from './table.js';

export interface Verdict {
  state: Exclude<Approval['state'], 'pending'>;
  by: string | null;
  /** The answer, or the reason for a denial. */
  text?: string | undefined;
  forRestOfRun?: boolean | undefined;
}

/** The one inbox for all that waits for a person. Whoever opened an approval acts on its decision. */
export class ApprovalInbox {
  readonly table: ApprovalTable;
  /** Emitted inside the transaction of the decision. */
  readonly changes = new EventEmitter<{ decided: [approval: ApprovalRow, verdict: Verdict] }>();

  private readonly revocable: ((approval: ApprovalRow) => boolean)[] = [];

  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
    private readonly nodes: NodeTable,
  ) {
    this.table = new ApprovalTable(store);
  }

  /** Tells people of an approval that was added to the table. */
  announce(approval: ApprovalRow): void {
    const { id: approvalId, kind, subject } = approval;
    this.events.record(approvalRequested, this.subjectOf(approval), { approvalId, kind, subject });
  }

  /** Whoever can still stop what was approved says so here, and then hears of a denial as of any other. */
  allowRevoking(canStop: (approval: ApprovalRow) => boolean): void {
    this.revocable.push(canStop);
  }

  canRevoke(approval: ApprovalRow): boolean {
    return approval.state === 'approved' && this.revocable.some((canStop) => canStop(approval));
  }

  /** The first decision wins: one that comes later changes nothing, unless it revokes. */
  decide(approval: ApprovalRow, verdict: Verdict): ApprovalRow {
    const isRevoked = verdict.state === 'denied' && this.canRevoke(approval);
    if (approval.state !== 'pending' && !isRevoked) return approval;
    const { state, by } = verdict;
    const decided = { ...approval, state, decided_by: by };

    this.store.transaction(() => {
      this.table.save(decided);
      this.events.record(approvalDecided, this.subjectOf(approval), { approvalId: approval.id, state, by });
      this.changes.emit('decided', decided, verdict);
    });
    return decided;
  }

  recordOf(approval: ApprovalRow): Approval {
    const { id, kind, state, node_id, project, run_id, subject, detail, decided_by, created_at } = approval;
    const node = this.nodes.get(node_id)?.name ?? node_id;
    return {
      id,
      kind,
      state,
      node,
      project,
      runId: run_id,
      subject,
      detail,
      options: JSON.parse(approval.options),
      decidedBy: decided_by,
      createdAt: created_at,
    };
  }

  private subjectOf({ node_id, project, run_id, fleet_wide }: ApprovalRow): Subject {
    return { node: this.nodes.get(node_id), project, runId: run_id, teams: fleet_wide ? [] : undefined };
  }
}
