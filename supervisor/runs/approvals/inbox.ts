import { approvalDecided, approvalRequested } from '../../../protocol/events/index.js';
import type { Approval } from '../../../protocol/records/index.js';
import type { SignalName } from '../../../protocol/temporal/index.js';
import type { Subject } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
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

  constructor(private readonly deps: NodeServices) {
    this.table = new ApprovalTable(deps.store);
  }

  /** Tells people of an approval that was added to the table. */
  announce(approval: ApprovalRow): void {
    const { id: approvalId, kind, subject } = approval;
    this.deps.events.record(approvalRequested, this.subjectOf(approval), { approvalId, kind, subject });
  }

  canRevoke(approval: ApprovalRow): boolean {
    return approval.state === 'approved' && this.deps.hooks.call(canRevokeApproval, approval).includes(true);
  }

  /** The first decision wins: one that comes later changes nothing, unless it revokes. */
  decide(approval: ApprovalRow, verdict: Verdict): ApprovalRow {
    const isRevoked = verdict.state === 'denied' && this.canRevoke(approval);
    if (approval.state !== 'pending' && !isRevoked) return approval;
    const { state, by } = verdict;
    const decided = { ...approval, state, decidedBy: by };

    this.deps.store.transaction(() => {
      this.table.save(decided);
      this.deps.events.record(approvalDecided, this.subjectOf(approval), {
        approvalId: approval.id,
        state,
        by,
      });
      this.deps.hooks.call(approvalSettled, decided, verdict);
    });
    return decided;
  }

  recordOf({ position: _position, fleetWide: _fleetWide, nodeId, ...approval }: ApprovalRow): Approval {
    return { ...approval, node: this.deps.nodes.nameOf(nodeId) };
  }

  private subjectOf({ nodeId, project, runId, fleetWide }: ApprovalRow): Subject {
    return { node: this.deps.nodes.get(nodeId), project, runId, teams: fleetWide ? [] : undefined };
  }
}
