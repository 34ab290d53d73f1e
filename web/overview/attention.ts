import type { Overview } from '../../protocol/commands/index.js';
import type { Alert, Approval, Page, Run } from '../../protocol/records/index.js';

/** What needs a person. */
export interface Attention {
  halted: boolean;
  approvals: Approval[];
  runs: Run[];
  alerts: Alert[];
  count: number;
  /** Whether more waits than is listed. */
  isCut: boolean;
}

/** A run that waits for an approval is answered there, and is not listed a second time. */
export function attentionOf(
  { halted, alerts, needingPerson, counts }: Overview,
  pending: Page<Approval>,
): Attention {
  const approvals = pending.items;
  const listed = new Set(approvals.map(({ id }) => id));
  const runs = needingPerson.filter(({ approvalIds }) => !approvalIds.some((id) => listed.has(id)));
  return {
    halted,
    approvals,
    runs,
    alerts,
    count: approvals.length + runs.length + alerts.length,
    isCut:
      pending.next !== null || counts.needingPerson > needingPerson.length || counts.alerts > alerts.length,
  };
}
