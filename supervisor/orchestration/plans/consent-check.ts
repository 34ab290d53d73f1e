import type { Check } from '../../../activities/index.js';
import { planBranch } from '../../../protocol/requests/index.js';
import type { AttemptTable } from '../../checks/index.js';
import { type Capability, on, type Store } from '../../core/index.js';
import {
  type ApprovalInbox,
  type ApprovalRow,
  approvalSettled,
  awaitedApprovals,
  PERSON_HOLD,
  type RunRow,
  type Runs,
  runUpdated,
} from '../../runs/index.js';

export interface ConsentDeps {
  store: Store;
  runs: Runs;
  attempts: AttemptTable;
  inbox: ApprovalInbox;
}

/** A task that passes only the checks as it has changed them is merged, and built upon, only if a person says so. */
export function consentCheck({ store, runs, attempts, inbox }: ConsentDeps): Check & Capability {
  const { table, lifecycle } = runs;
  const openOf = (runId: string): ApprovalRow[] =>
    inbox.table.pendingOf(runId).filter(({ kind }) => kind === 'result');

  function ask({ id: runId, node_id, project, plan_id }: RunRow, attemptId: string, doubt: string): void {
    const approval = inbox.table.add({
      kind: 'result',
      node_id,
      project,
      run_id: runId,
      subject: `Merge the unverified task of run ${runId} into ${planBranch(plan_id ?? '')}`,
      detail: `${doubt}\n\nApprove to merge it as it is. Deny to send it back to its session.`,
    });
    attempts.linkApproval(attemptId, approval.id);
    inbox.announce(approval);
    const detail = `${doubt} \`approve ${approval.id}\` merges it as it is, and \`deny ${approval.id}\` sends it back.`;
    lifecycle.change(runId, {
      holds: { [PERSON_HOLD]: { state: 'waiting', reason: 'approval', detail } },
      news: 'it needs a person',
    });
  }

  return {
    hookHandlers: [
      on(awaitedApprovals, (run) =>
        run.reason !== 'approval' ? [] : openOf(run.id).map((approval) => approval.id),
      ),
      on(runUpdated, ({ id, plan_id }) => {
        if (plan_id !== null && table.holdOf(id, PERSON_HOLD)?.reason !== 'approval')
          for (const approval of openOf(id)) inbox.decide(approval, { state: 'withdrawn', by: null });
      }),
      on(approvalSettled, ({ id, kind, run_id }, { state, by, text }) => {
        if (kind !== 'result' || run_id === null || state === 'withdrawn') return;
        if (text) inbox.table.addDetail(id, `${by} says: ${text}`);
        lifecycle.unblock(run_id, `${by} has decided about the merge`);
      }),
    ],

    name: 'consent',
    verifies: false,
    appliesTo: ({ id }, { doubt }) => doubt !== null && table.get(id).plan_id !== null,

    async evaluate({ id }, attempt, fence) {
      const approval = inbox.table.find(attempts.approvalOf(attempt.id) ?? '');
      if (approval?.state === 'approved')
        return { result: 'pass', summary: `${approval.decided_by} lets it be merged` };
      if (approval?.state === 'denied') {
        const feedback = `A person has refused to merge your work. They were asked this:\n\n${approval.detail}\n\nPut the checks back as they were, and make those pass.`;
        return { result: 'feedback', summary: `${approval.decided_by} has refused the merge`, feedback };
      }
      if (approval?.state !== 'pending' && runs.port.isCurrent(fence))
        store.transaction(() => ask(table.get(id), attempt.id, attempt.doubt ?? ''));
      return { result: 'pending' };
    },
  };
}
