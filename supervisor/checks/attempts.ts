import { runChecked } from '../../protocol/events/index.js';
import type { CheckOutcome } from '../../protocol/records/work.js';
import { type CommitOutcome, ResultCommit } from '../../protocol/requests/index.js';
import { COMMIT_CHECK, type FencingToken } from '../../protocol/temporal/index.js';
import { column, queryBuilder, type RowOf, type SchemaOf, type Table } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import type { Attempt, CheckResult } from './check.js';

const MIGRATIONS = [
  `CREATE TABLE check_attempts (
     id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), turn_id TEXT NOT NULL, number INTEGER NOT NULL,
     pinned_commit TEXT, branch TEXT, void INTEGER NOT NULL DEFAULT 0, accepted INTEGER NOT NULL DEFAULT 0,
     UNIQUE (run_id, turn_id, number));
   CREATE TABLE check_results (
     attempt_id TEXT NOT NULL REFERENCES check_attempts, name TEXT NOT NULL, summary TEXT NOT NULL, feedback TEXT,
     PRIMARY KEY (attempt_id, name));`,
  // An attempt that is under way may be about a snapshot, so its run gets a new one, unless a person is asked about it.
  `ALTER TABLE check_attempts ADD COLUMN result TEXT;
   ALTER TABLE check_attempts ADD COLUMN has_fixes INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE check_attempts ADD COLUMN doubt TEXT;
   ALTER TABLE check_attempts ADD COLUMN approval_id TEXT;
   ALTER TABLE check_attempts ADD COLUMN claim TEXT;
   ALTER TABLE check_attempts ADD COLUMN account TEXT;
   UPDATE check_attempts SET result = json_object('commit', pinned_commit, 'branch', branch, 'isEmpty', json('false'),
     'changedChecks', json('[]'), 'leftOut', json('[]'), 'cautions', json('[]')) WHERE pinned_commit IS NOT NULL;
   UPDATE check_attempts SET void = 1 WHERE NOT accepted AND run_id IN (SELECT id FROM runs WHERE ended_at IS NULL)
     AND id NOT IN (SELECT attempt_id FROM check_results WHERE feedback IS NOT NULL)
     AND run_id NOT IN (SELECT run_id FROM approvals WHERE kind = 'review' AND state = 'pending');
   ALTER TABLE check_attempts ADD COLUMN accepted_by TEXT;
   UPDATE check_attempts SET accepted_by = 'a person' WHERE accepted;
   ALTER TABLE check_attempts DROP COLUMN accepted;
   ALTER TABLE check_attempts DROP COLUMN branch;`,
];

const ATTEMPT_COLUMNS = {
  id: column.text,
  runId: column.text,
  turnId: column.text,
  /** Counts the attempts of the turn from 1. */
  number: column.number,
  /** The result, or HEAD if the work could not be committed. */
  pinnedCommit: column.textOrNull,
  /** Null if the work could not be committed. */
  result: column.json(ResultCommit.nullable()),
  hasFixes: column.flag,
  /** How the run has weakened its own checks, if it has. */
  doubt: column.textOrNull,
  approvalId: column.textOrNull,
  acceptedBy: column.textOrNull,
  void: column.flag,
  /** What the session said with its report of done: in short, and in full. */
  claim: column.textOrNull,
  account: column.textOrNull,
};
const RESULT_COLUMNS = {
  attemptId: column.text,
  name: column.text,
  summary: column.text,
  feedback: column.textOrNull,
};
export type ChecksSchema = SchemaOf<'checkAttempts', typeof ATTEMPT_COLUMNS> &
  SchemaOf<'checkResults', typeof RESULT_COLUMNS>;

const MOST_OUTCOMES = 100;

/** What was checked, and what each check said. */
export class AttemptTable {
  private readonly attempts: Table<'checkAttempts', typeof ATTEMPT_COLUMNS>;
  private readonly results: Table<'checkResults', typeof RESULT_COLUMNS>;

  constructor(private readonly deps: RunServices) {
    deps.store.migrate('checks', MIGRATIONS);
    this.attempts = deps.store.table('checkAttempts', ATTEMPT_COLUMNS);
    this.results = deps.store.table('checkResults', RESULT_COLUMNS);
  }

  /** The turn's attempt, which is opened if there is none. */
  current(fence: FencingToken): Attempt {
    // A person's own `done` comes from no turn.
    const [runId, turnId] = [fence.runId, fence.turnId ?? 'person'];
    const latest = this.attempts.newest({ runId, turnId });
    if (latest && !latest.void) return latest;

    const { sessionId, summary, result: account } = this.deps.runs.table.get(runId);
    const claim = (sessionId && this.deps.sessions.viewOf(sessionId).turn?.report.summary) || summary;
    const number = (latest?.number ?? 0) + 1;
    this.attempts.insert({ id: `${runId}-${turnId}-${number}`, runId, turnId, number, claim, account });
    return this.current(fence);
  }

  /** Oldest first. */
  allOf(runId: string): RowOf<typeof ATTEMPT_COLUMNS>[] {
    return this.attempts.all({ runId });
  }

  update(id: string, changes: Partial<Pick<Attempt, 'doubt' | 'approvalId' | 'acceptedBy'>>): void {
    this.attempts.update({ id }, changes);
  }

  saveCommit(id: string, outcome: CommitOutcome): void {
    this.deps.store.transaction(() => {
      const attempt = this.attempts.find({ id, pinnedCommit: null });
      if (!attempt) return;

      const result = outcome.outcome === 'committed' ? ResultCommit.parse(outcome) : null;
      this.attempts.update({ id }, { pinnedCommit: outcome.commit, result });
      if (outcome.outcome === 'refused') this.record(id, COMMIT_CHECK, { ...outcome, status: 'feedback' });
      else
        this.deps.runs.details.setCautions(attempt.runId, COMMIT_CHECK, [
          ...outcome.leftOut,
          ...outcome.cautions,
        ]);
    });
  }

  /** Opens the turn's next attempt, on the commit that has what verify changed in this one. */
  supersede(attemptId: string, fence: FencingToken, fixed: CommitOutcome): void {
    this.deps.store.transaction(() => {
      this.attempts.update({ id: attemptId }, { void: true });
      const { id } = this.current(fence);
      this.attempts.update({ id }, { hasFixes: true });
      this.saveCommit(id, fixed);
    });
  }

  /** In the order of the checks. `feedback` is null for a pass. */
  resultsOf(attemptId: string): RowOf<typeof RESULT_COLUMNS>[] {
    return this.results.all({ attemptId });
  }

  /** The first result of a check stands. */
  record(attemptId: string, check: string, outcome: CheckResult): void {
    const [{ summary }, feedback] = [outcome, outcome.status === 'feedback' ? outcome.feedback : null];
    this.deps.store.transaction(() => {
      const { runId = '', pinnedCommit: commit } = this.attempts.find({ id: attemptId }) ?? {};
      if (!commit || !this.results.insert({ attemptId, name: check, summary, feedback }, 'ignore')) return;
      const facts = { check, passed: feedback === null, summary, commit };
      this.deps.runs.lifecycle.record(this.deps.runs.table.get(runId), runChecked, facts);
    });
  }

  /** Newest first. */
  outcomesOf(runId: string): CheckOutcome[] {
    const outcomes = queryBuilder<ChecksSchema>()
      .selectFrom('checkResults')
      .innerJoin('checkAttempts', 'id', 'attemptId')
      .select(['name as check', 'summary', 'feedback', 'pinnedCommit as commit'])
      .$narrowType<{ commit: string }>()
      .where('runId', '=', runId)
      .orderBy('checkResults.rowid', 'desc')
      .limit(MOST_OUTCOMES);
    return this.deps.store.queries.all(outcomes).map((row) => ({ ...row, passed: row.feedback === null }));
  }
}
