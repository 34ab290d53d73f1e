import { approvalDecided, approvalRequested } from '../../../protocol/events/index.js';
import type { Approval } from '../../../protocol/records/index.js';
import type { SignalName } from '../../../protocol/temporal/index.js';
import type { EventLog, Hooks, Store, Subject } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import { approvalSettled, canRevokeApproval } from '../hooks.js';
import { type ApprovalRow, ApprovalTable } from './table.js';

export interface Verdict {
  state: Exclude<Approval['state'], 'pending'>;
  by: string | null;
  /** The answer, or the reason for a denial. */
  text?: string | undefined;
  forRestOfRun?: boolean | undefined;
}

export function signalOf({ state }: Pick<ApprovalRow, 'state'>): SignalName | undefined {
  const signals: Partial<Record<typeof state, SignalName>> = {
    approved: 'approve',
    denied: 'deny',
    answered: 'answer',
  };
  return signals[state];
}

/** The one inbox for all that waits for a person. Whoever opened an approval acts on its decision. */
export class ApprovalInbox {
  readonly table: ApprovalTable;

  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
    private readonly nodes: NodeTable,
    private readonly hooks: Hooks,
  ) {
    this.table = new ApprovalTable(store);
  }

  /** Tells people of an approval that was added to the table. */
  announce(approval: ApprovalRow): void {
    const { id: approvalId, kind, subject } = approval;
    this.events.record(approvalRequested, this.subjectOf(approval), { approvalId, kind, subject });
  }

  canRevoke(approval: ApprovalRow): boolean {
    return approval.state === 'approved' && this.hooks.call(canRevokeApproval, approval).includes(true);
  }

  /** The first decision wins: one that comes later changes nothing, unless it revokes. */
  decide(approval: ApprovalRow, verdict: Verdict): ApprovalRow {
    const isRevoked = verdict.state === 'denied' && this.canRevoke(approval);
    if (approval.state !== 'pending' && !isRevoked) return approval;
    const { state, by } = verdict;
    const decided = { ...approval, state, decidedBy: by };

    this.store.transaction(() => {
      this.table.save(decided);
      this.events.record(approvalDecided, this.subjectOf(approval), { approvalId: approval.id, state, by });
      this.hooks.call(approvalSettled, decided, verdict);
    });
    return decided;
  }

  recordOf(approval: ApprovalRow): Approval {
    const { id, kind, state, nodeId, project, runId, subject, detail, decidedBy, createdAt } = approval;
    const node = this.nodes.get(nodeId)?.name ?? nodeId;
    return {
      id,
      kind,
      state,
      node,
      project,
      runId,
      subject,
      detail,
      options: approval.options,
      decidedBy,
      createdAt,
    };
  }

  private subjectOf({ nodeId, project, runId, fleetWide }: ApprovalRow): Subject {
    return { node: this.nodes.get(nodeId), project, runId, teams: fleetWide ? [] : undefined };
  }
}
