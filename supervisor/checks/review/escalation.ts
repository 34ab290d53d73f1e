import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import { rollBackRun, snapshotRef } from '../../../protocol/requests/index.js';
import {
  type FencingToken,
  type Hold,
  type Interrupted,
  type Pending,
  STEERING_ADVICE,
} from '../../../protocol/temporal/index.js';
import { oneLine, sentence, shorten } from '../../../protocol/text.js';
import { type Capability, column, on, type Table } from '../../core/index.js';
import {
  type ApprovalRow,
  approvalSettled,
  objectToSteering,
  PERSON_HOLD,
  returnsTo,
  runEnded,
  type Verdict,
} from '../../runs/index.js';
import type { Attempt, Check } from '../check.js';
import type { CheckServices } from '../group.js';
import { VERIFY_CHECK } from '../verify.js';

const MIGRATIONS = [
  `CREATE TABLE rollbacks (run_id TEXT PRIMARY KEY REFERENCES runs (id), approval_id TEXT NOT NULL, denied_by TEXT NOT NULL, reason TEXT);
   INSERT OR IGNORE INTO rollbacks SELECT payload ->> 'runId', payload ->> 'approvalId', payload ->> 'by', payload ->> 'reason'
     FROM outbox WHERE kind = 'run.rollBack';
   DELETE FROM outbox WHERE kind = 'run.rollBack';`,
];
const COLUMNS = {
  runId: column.text,
  approvalId: column.text,
  deniedBy: column.text,
  reason: column.textOrNull,
};

const ROLLBACK_HOLD = 'rollback';
const ROLLING_BACK: Hold = {
  state: null,
  reason: 'rolling_back',
  detail: 'Its node is to put its files back.',
};

export type EscalationDeps = Omit<CheckServices, 'verify' | 'reviews'> & { review: Check };

/** When a reviewed run has used up its attempts, a person takes its work as it is, or has it rolled back. */
export class Escalation implements Capability {
  readonly activities = { rollBack: (fence: FencingToken): Promise<boolean> => this.rollBack(fence) };
  readonly hookHandlers = [
    on(approvalSettled, (approval, verdict) => this.recordDecision(approval, verdict)),
    on(objectToSteering, ({ id }) => {
      const hint = '`kill` ends it with its files as they are, if its node has not begun yet.';
      return this.rollbacks.has({ runId: id })
        ? new HalError('run_finished', `Run ${id} is being rolled back.`, hint)
        : undefined;
    }),
    on(runEnded, ({ id }) => this.rollbacks.delete({ runId: id })),
  ];
  private readonly rollbacks: Table<'rollbacks', typeof COLUMNS>;

  constructor(private readonly deps: EscalationDeps) {
    this.rollbacks = deps.store.migrate('rollbacks', MIGRATIONS).table('rollbacks', COLUMNS);
  }

  rejectedBy(runId: string): string | undefined {
    return this.rollbacks.find({ runId })?.deniedBy;
  }

  /** Call inside a transaction. A run whose work no person may accept gets the plain hold. */
  ask(fence: FencingToken, attempt: Attempt, hold: Hold): Pending | Interrupted {
    const { runs, resultQuestions, review } = this.deps;
    const run = runs.table.get(fence.runId);
    const mayBeAccepted = hold.reason === 'check_failed' && !returnsTo(run) && review.appliesTo(run, attempt);
    const findings = mayBeAccepted ? this.findingsOn(attempt) : null;
    if (findings === null) {
      runs.port.holdForPerson(fence, hold);
      return { status: 'interrupted' };
    }

    const problem = hold.detail.replace(STEERING_ADVICE, '').trim();
    const choice = `Approve to end run ${run.id} done and unverified. Deny to put its files back, after a snapshot.`;
    return resultQuestions.ask(
      run,
      {
        kind: 'review',
        subject: oneLine(problem, 500),
        detail: `${choice}\n\n${shorten(findings, 1000)}`.trim(),
      },
      (id) =>
        `${problem} \`approve ${id}\` takes the work as it is, \`deny ${id}\` rolls it back, and \`resume\` or \`inject\` has it tried again.`,
    );
  }

  /** What the attempt was told, or null if it fell at a check that nobody may waive, such as that for secrets. */
  private findingsOn({ id, acceptedBy }: Attempt): string | null {
    const failure = this.deps.attempts.resultsOf(id).find(({ feedback }) => feedback !== null);
    if (acceptedBy !== null) return null;
    if (!failure) return '';
    return [VERIFY_CHECK, this.deps.review.name].includes(failure.name) ? failure.feedback : null;
  }

  private recordDecision({ id: approvalId, kind, runId }: ApprovalRow, { state, by, text }: Verdict): void {
    const { runs, attempts } = this.deps;
    if (kind !== 'review' || runId === null || by === null) return;
    if (state === 'approved')
      return attempts.update(attempts.allOf(runId).at(-1)?.id ?? '', { acceptedBy: by });

    this.rollbacks.insert({ runId, approvalId, deniedBy: by, reason: text });
    runs.lifecycle.change(runId, { holds: { [PERSON_HOLD]: null, [ROLLBACK_HOLD]: ROLLING_BACK } });
  }

  private async rollBack(fence: FencingToken): Promise<boolean> {
    const { store, runs } = this.deps;
    const order = this.rollbacks.find({ runId: fence.runId });
    if (!order) return runs.table.get(fence.runId).reason === 'rolled_back';

    const { runId, approvalId, deniedBy, reason } = order;
    const label = `rejected-${approvalId}`;
    try {
      const { commit } = await runs.port.request(fence, rollBackRun, label, {
        label,
        branch: runs.table.get(runId).branch,
      });
      const detail = [
        sentence(`Rolled back by ${deniedBy}${reason ? `: ${oneLine(reason, 300)}` : ''}`),
        ...(commit === null ? [] : [`Commit ${shortCommit(commit)} undoes its commits.`]),
        `\`git restore --source ${snapshotRef(runId, label)} .\` brings its work back.`,
      ].join(' ');
      runs.lifecycle.change(runId, { end: { state: 'killed', reason: 'rolled_back', detail } });
      return true;
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.isTemporary || error.code === 'superseded') throw error;
      store.transaction(() => this.askAgain(fence, `It could not be rolled back. ${error.explanation}`));
      return false;
    }
  }

  private askAgain(fence: FencingToken, detail: string): void {
    const { runs, attempts } = this.deps;
    this.rollbacks.delete({ runId: fence.runId });
    this.ask(fence, attempts.current(fence), { state: 'waiting', reason: 'check_failed', detail });
    runs.lifecycle.change(fence.runId, { holds: { [ROLLBACK_HOLD]: null } });
  }
}
