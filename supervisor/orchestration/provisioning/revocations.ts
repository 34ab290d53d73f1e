import { jobStarted } from '../../../protocol/events/index.js';
import { approvalOfJob, cancelJob, installJobId } from '../../../protocol/requests/index.js';
import { type Capability, on, onEvent } from '../../core/index.js';
import { type ApprovalRow, approvalSettled, canRevokeApproval, type RunServices } from '../../runs/index.js';
import type { NeedTable } from './need-table.js';

/** Lets an admin deny an install after approving it. Like a brake, that goes straight to the node. */
export function cancelDeniedInstalls(deps: RunServices & { table: NeedTable }): Capability {
  const { table, inbox, jobs, posted } = deps;

  function cancelIfDenied({ id, kind, state, subject, nodeId }: ApprovalRow): void {
    const jobId = installJobId(subject, id);
    if (kind === 'provision' && state === 'denied' && jobs.has(jobId))
      posted.post({ nodeId, runId: id }, cancelJob, 'cancel', { jobId });
  }

  return {
    projections: [
      // The request to start it may have been under way.
      onEvent(jobStarted, (_event, { jobId }) => {
        const approval = inbox.table.find(approvalOfJob(jobId) ?? '');
        if (approval) cancelIfDenied(approval);
      }),
    ],
    hookHandlers: [
      on(
        canRevokeApproval,
        ({ id, subject }) => table.ofApproval(id) !== undefined && !jobs.endOf(installJobId(subject, id)),
      ),
      on(approvalSettled, cancelIfDenied),
    ],
  };
}
