import { planBranch } from '../../../protocol/requests/index.js';
import type { Pending } from '../../../protocol/temporal/index.js';
import type { Attempt, Check, CheckServices } from '../../checks/index.js';
import { type Capability, on } from '../../core/index.js';
import { approvalSettled, type StoredRun } from '../../runs/index.js';

/** A task that passes only the checks as it has changed them is merged, and built upon, only if a person says so. */
export function consentCheck({ store, attempts, inbox, resultQuestions }: CheckServices): Check & Capability {
  function ask(run: StoredRun, { id: attemptId, doubt }: Attempt): Pending {
    const question = {
      kind: 'result',
      subject: `Merge the unverified task of run ${run.id} into ${planBranch(run.planId ?? '')}`,
      detail: `${doubt}\n\nApprove to merge it as it is. Deny to send it back to its session.`,
    } as const;
    const asked = resultQuestions.ask(
      run,
      question,
      (id) => `${doubt} \`approve ${id}\` merges it as it is, and \`deny ${id}\` sends it back.`,
    );
    attempts.update(attemptId, { approvalId: asked.approvalId });
    return asked;
  }

  return {
    name: 'consent',
    verifies: false,
    appliesTo: ({ kind }, { doubt }) => kind === 'task' && doubt !== null,
    title: () => 'Ask a person whether unverified work may be merged',
    async evaluate(run, attempt) {
      const { state, decidedBy, detail } = inbox.table.find(attempt.approvalId ?? '') ?? {};
      if (state === 'approved') return { status: 'pass', summary: `${decidedBy} lets it be merged` };
      if (state !== 'denied') return store.transaction(() => ask(run, attempt));
      const feedback = `A person has refused to merge your work. They were asked this:\n\n${detail}\n\nPut the checks back as they were, and make those pass.`;
      return { status: 'feedback', summary: `${decidedBy} has refused the merge`, feedback };
    },
    hookHandlers: [
      on(approvalSettled, ({ id, kind, runId }, { by, text }) => {
        if (kind === 'result' && runId !== null && text) inbox.table.addDetail(id, `${by} says: ${text}`);
      }),
    ],
  };
}
