import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import { requestKey, rollBackRun, snapshotRef } from '../../../protocol/requests/index.js';
import { oneLine, sentence, shorten } from '../../../protocol/text.js';
import { type Hold, STEERING_ADVICE } from '../../../protocol/workflows/index.js';
import { type Capability, on, type Outbox } from '../../core/index.js';
import type { Hub } from '../../nodes/index.js';
import {
  type ApprovalInbox,
  type ApprovalRow,
  approvalSettled,
  awaitedApprovals,
  objectToSteering,
  PERSON_HOLD,
  recomputeHolds,
  type RunRow,
  type Runs,
  runUpdated,
  type Verdict,
} from '../../runs/index.js';
import type { AttemptTable } from '../attempts.js';
import { VERIFY_CHECK } from '../verify.js';
import type { ReviewCheck } from './check.js';

const ROLLBACK_HOLD = 'rollback';
const ROLLING_BACK: Hold = {
  state: null,
  reason: 'rolling_back',
  detail: 'Its node is to put its files back.',
};

const Rollback = z.object({
  runId: z.string(),
  approvalId: z.string(),
  by: z.string(),
  reason: z.string().optional(),
});
type Rollback = z.infer<typeof Rollback>;

export interface DecisionDeps {
  check: ReviewCheck;
  attempts: AttemptTable;
  inbox: ApprovalInbox;
  outbox: Outbox;
  hub: Hub;
  runs: Runs;
}

/** When a reviewed run has used up its attempts, a person takes its work as it is, or has it rolled back. */
export function askPersonAtLast({ check, attempts, inbox, outbox, hub, runs }: DecisionDeps): Capability {
  const { table, lifecycle } = runs;
  const postRollback = outbox.kind('run.rollBack', Rollback, rollBack);

  function openOf(runId: string): ApprovalRow[] {
    return inbox.table.pendingOf(runId).filter(({ kind }) => kind === 'review');
  }

  /** What the latest attempt was told, or null if it fell at a check that nobody may waive, such as that for secrets. */
  function findingsOn({ id }: RunRow): string | null {
    const attempt = attempts.latestOf(id);
    const failure = attempt && attempts.failureOf(attempt.id);
    if (!attempt || attempt.isAccepted) return null;
    if (!failure) return '';
    return [VERIFY_CHECK, check.name].includes(failure.check) ? failure.feedback : null;
  }

  function ask(run: RunRow, problem: string, findings: string): Hold {
    const approval = inbox.table.add({
      kind: 'review',
      node_id: run.node_id,
      project: run.project,
      run_id: run.id,
      subject: oneLine(problem, 500),
      detail: [
        `Approve to end run ${run.id} done and unverified. Deny to put its files back, after a snapshot.`,
        shorten(findings, 1000),
      ]
        .join('\n\n')
        .trim(),
    });
    inbox.announce(approval);
    const choice = `\`approve ${approval.id}\` takes the work as it is, \`deny ${approval.id}\` rolls it back, and \`resume\` or \`inject\` has it tried again.`;
    return { state: 'waiting', reason: 'approval', detail: `${problem} ${choice}` };
  }

  function act(runId: string, approvalId: string, { state, by, text }: Verdict): void {
    if (state === 'approved') {
      attempts.accept(attempts.latestOf(runId)?.id ?? '');
      return lifecycle.unblock(runId, `${by} has accepted the work`);
    }
    lifecycle.change(runId, {
      holds: { [PERSON_HOLD]: null, [ROLLBACK_HOLD]: ROLLING_BACK },
      news: 'it is to be rolled back',
    });
    postRollback({ runId, approvalId, by: by ?? '', reason: text }, { destination: `rollbacks/${runId}` });
  }

  async function rollBack({ runId, approvalId, by, reason }: Rollback): Promise<void> {
    const { node_id, epoch, ended_at, branch } = table.get(runId);
    if (ended_at !== null) return;

    const label = `rejected-${approvalId}`;
    try {
      const { commit } = await hub.request(node_id, rollBackRun, requestKey(runId, label), {
        runId,
        epoch,
        label,
        branch,
      });
      const detail = [
        sentence(`Rolled back by ${by}${reason ? `: ${oneLine(reason, 300)}` : ''}`),
        commit === null ? [] : `Commit ${shortCommit(commit)} undoes its commits.`,
        `\`git restore --source ${snapshotRef(runId, label)} .\` brings its work back.`,
      ]
        .flat()
        .join(' ');
      lifecycle.change(runId, {
        end: { state: 'killed', reason: 'rolled_back', detail },
        news: 'it was rolled back',
      });
    } catch (thrown) {
      const error = HalError.from(thrown);
      const isOvertaken = error.code === 'superseded' && table.get(runId).epoch !== epoch;
      if (error.isTemporary || isOvertaken) throw error;

      const detail = `It could not be rolled back. ${error.explanation}`;
      const holds = {
        [ROLLBACK_HOLD]: null,
        [PERSON_HOLD]: { state: 'waiting', reason: 'check_failed', detail },
      } as const;
      lifecycle.change(runId, { holds, news: 'the rollback has failed' });
    }
  }

  return {
    hookHandlers: [
      // The workflow only asks for a person. So whatever ends that wait, such as `resume`, withdraws the approval too.
      on(recomputeHolds, (run) => {
        const hold = run.phase === 'verifying' ? table.holdOf(run.id, PERSON_HOLD) : null;
        const findings = hold?.reason === 'check_failed' && check.appliesTo(run) ? findingsOn(run) : null;
        if (hold && findings !== null)
          table.setHold(
            run.id,
            PERSON_HOLD,
            ask(run, hold.detail.replace(STEERING_ADVICE, '').trim(), findings),
          );
      }),
      on(runUpdated, ({ id }) => {
        for (const approval of openOf(id))
          if (table.holdOf(id, PERSON_HOLD)?.reason !== 'approval')
            inbox.decide(approval, { state: 'withdrawn', by: null });
      }),
      on(objectToSteering, ({ id }) => {
        if (!table.holdOf(id, ROLLBACK_HOLD)) return undefined;
        return new HalError(
          'run_finished',
          `Run ${id} is being rolled back.`,
          '`kill` ends it with its files as they are, if its node has not begun yet.',
        );
      }),
      on(awaitedApprovals, (run) =>
        run.reason !== 'approval' ? [] : openOf(run.id).map((approval) => approval.id),
      ),
      on(approvalSettled, ({ id, kind, run_id }, verdict) => {
        if (kind === 'review' && run_id !== null && verdict.state !== 'withdrawn') act(run_id, id, verdict);
      }),
    ],
  };
}
