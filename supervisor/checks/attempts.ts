import { type Attempt, type Attempts, type CheckResult, COMMIT_CHECK } from '../../activities/index.js';
import { runChecked } from '../../protocol/events/index.js';
import type { CheckOutcome } from '../../protocol/records/work.js';
import { type CommitOutcome, ResultCommit } from '../../protocol/requests/index.js';
import type { FencingToken } from '../../protocol/workflows/index.js';
import type { EventLog, Store } from '../core/index.js';
import type { Sessions } from '../nodes/index.js';
import type { Runs } from '../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE check_attempts (
     id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), turn_id TEXT NOT NULL, number INTEGER NOT NULL,
     pinned_commit TEXT, branch TEXT, void INTEGER NOT NULL DEFAULT 0, accepted INTEGER NOT NULL DEFAULT 0,
     UNIQUE (run_id, turn_id, number));
   CREATE TABLE check_results (
     attempt_id TEXT NOT NULL REFERENCES check_attempts, name TEXT NOT NULL, summary TEXT NOT NULL, feedback TEXT,
     PRIMARY KEY (attempt_id, name));`,
  // An attempt that is under way may be about a snapshot, so its run gets a new one.
  `ALTER TABLE check_attempts ADD COLUMN result TEXT;
   ALTER TABLE check_attempts ADD COLUMN has_fixes INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE check_attempts ADD COLUMN doubt TEXT;
   ALTER TABLE check_attempts ADD COLUMN approval_id TEXT;
   ALTER TABLE check_attempts ADD COLUMN claim TEXT;
   ALTER TABLE check_attempts ADD COLUMN account TEXT;
   UPDATE check_attempts SET result = json_object('commit', pinned_commit, 'branch', branch, 'isEmpty', json('false'),
     'changedChecks', json('[]'), 'leftOut', json('[]'), 'cautions', json('[]')) WHERE pinned_commit IS NOT NULL;
   UPDATE check_attempts SET void = 1 WHERE NOT accepted AND run_id IN (SELECT id FROM runs WHERE ended_at IS NULL)
     AND id NOT IN (SELECT attempt_id FROM check_results WHERE feedback IS NOT NULL);
   ALTER TABLE check_attempts DROP COLUMN branch;`,
];

interface AttemptRow {
  id: string;
  run_id: string;
  number: number;
  pinned_commit: string | null;
  /** A ResultCommit as JSON, unless none could be made. */
  result: string | null;
  has_fixes: number;
  doubt: string | null;
  approval_id: string | null;
  void: number;
  accepted: number;
}

/** What was checked, and what each check said. */
export class AttemptTable implements Attempts {
  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
    private readonly runs: Runs,
    private readonly sessions: Sessions,
  ) {
    store.migrate('checks', MIGRATIONS);
  }

  current({ runId, ...fence }: FencingToken): Attempt {
    // A person's own `done` comes from no turn.
    const turnId = fence.turnId ?? 'person';
    const latest = this.select('run_id = ? AND turn_id = ? ORDER BY number DESC', runId, turnId);
    if (latest && !latest.void) return toAttempt(latest);

    const { session_id, summary, result } = this.runs.table.get(runId);
    const claim = (session_id && this.sessions.viewOf(session_id).turn?.report.summary) || summary;
    const number = (latest?.number ?? 0) + 1;
    this.store
      .statement(
        'INSERT INTO check_attempts (id, run_id, turn_id, number, claim, account) VALUES (?, ?, ?, ?, ?, ?)',
      )
      .run(`${runId}-${turnId}-${number}`, runId, turnId, number, claim, result);
    return this.current({ runId, ...fence });
  }

  /** What the session said with each of its reports of done, oldest first. */
  claimsOf(runId: string): { summary: string | null; account: string | null }[] {
    return this.store
      .statement<{ summary: string | null; account: string | null }>(
        'SELECT claim AS summary, account FROM check_attempts WHERE run_id = ? ORDER BY rowid',
      )
      .all(runId);
  }

  find(attemptId: string): Attempt | undefined {
    const row = this.select('id = ?', attemptId);
    return row && toAttempt(row);
  }

  latestOf(runId: string): Attempt | undefined {
    const row = this.select('run_id = ? ORDER BY rowid DESC', runId);
    return row && toAttempt(row);
  }

  accept(attemptId: string): void {
    this.store.statement('UPDATE check_attempts SET accepted = 1 WHERE id = ?').run(attemptId);
  }

  saveCommit(attemptId: string, committing: CommitOutcome): void {
    this.store.transaction(() => {
      const attempt = this.select('id = ? AND pinned_commit IS NULL', attemptId);
      if (!attempt) return;
      const result = committing.outcome === 'committed' ? ResultCommit.parse(committing) : null;
      this.store
        .statement('UPDATE check_attempts SET pinned_commit = ?, result = ? WHERE id = ?')
        .run(committing.commit, result && JSON.stringify(result), attemptId);
      if (committing.outcome === 'refused')
        this.record(attemptId, COMMIT_CHECK, { ...committing, result: 'feedback' });
      else
        this.runs.table.setCautions(attempt.run_id, COMMIT_CHECK, [
          ...committing.leftOut,
          ...committing.cautions,
        ]);
    });
  }

  /** Opens the turn's next attempt, on the commit that has what verify changed in this one. */
  supersede(attemptId: string, fence: FencingToken, fixed: CommitOutcome): void {
    this.store.transaction(() => {
      this.makeVoid(attemptId);
      const { id } = this.current(fence);
      this.store.statement('UPDATE check_attempts SET has_fixes = 1 WHERE id = ?').run(id);
      this.saveCommit(id, fixed);
    });
  }

  castDoubt(attemptId: string, doubt: string): void {
    this.store.statement('UPDATE check_attempts SET doubt = ? WHERE id = ?').run(doubt, attemptId);
  }

  /** The approval that asks a person about its doubt. */
  approvalOf(attemptId: string): string | null {
    return this.select('id = ?', attemptId)?.approval_id ?? null;
  }

  linkApproval(attemptId: string, approvalId: string): void {
    this.store.statement('UPDATE check_attempts SET approval_id = ? WHERE id = ?').run(approvalId, attemptId);
  }

  /** The files may change before a lost check runs again, so its turn gets a new attempt with a new commit. */
  makeVoid(attemptId: string): void {
    this.store.statement('UPDATE check_attempts SET void = 1 WHERE id = ?').run(attemptId);
  }

  resultOf(attemptId: string, check: string): CheckResult | undefined {
    const row = this.store
      .statement<{ summary: string; feedback: string | null }>(
        'SELECT summary, feedback FROM check_results WHERE attempt_id = ? AND name = ?',
      )
      .get(attemptId, check);
    if (!row) return undefined;
    const { summary, feedback } = row;
    return feedback === null ? { result: 'pass', summary } : { result: 'feedback', summary, feedback };
  }

  failureOf(attemptId: string): { check: string; feedback: string } | undefined {
    return this.store
      .statement<{ check: string; feedback: string }>(
        'SELECT name AS "check", feedback FROM check_results WHERE attempt_id = ? AND feedback IS NOT NULL',
      )
      .get(attemptId);
  }

  record(attemptId: string, check: string, outcome: CheckResult): void {
    const { summary } = outcome;
    this.store.transaction(() => {
      const attempt = this.select('id = ?', attemptId);
      if (!attempt?.pinned_commit || this.resultOf(attemptId, check)) return;

      const feedback = outcome.result === 'feedback' ? outcome.feedback : null;
      this.store
        .statement('INSERT INTO check_results VALUES (?, ?, ?, ?)')
        .run(attemptId, check, summary, feedback);
      const subject = this.runs.lifecycle.subjectOf(this.runs.table.get(attempt.run_id));
      this.events.record(runChecked, subject, {
        check,
        passed: feedback === null,
        summary,
        commit: attempt.pinned_commit,
      });
    });
  }

  /** Newest first. */
  outcomesOf(runId: string): CheckOutcome[] {
    return this.store
      .statement<Omit<CheckOutcome, 'passed'>>(
        `SELECT name AS "check", summary, feedback, pinned_commit AS "commit"
         FROM check_results JOIN check_attempts ON id = attempt_id
         WHERE run_id = ? ORDER BY check_results.rowid DESC LIMIT 100`,
      )
      .all(runId)
      .map((row) => ({ ...row, passed: row.feedback === null }));
  }

  /** What the run's latest check has to tell the model, if it failed. */
  latestFeedback(runId: string): string | null {
    const row = this.store
      .statement<{ feedback: string | null }>(
        `SELECT feedback FROM check_results JOIN check_attempts ON id = attempt_id
         WHERE run_id = ? ORDER BY check_results.rowid DESC`,
      )
      .get(runId);
    return row?.feedback ?? null;
  }

  private select(clause: string, ...values: unknown[]): AttemptRow | undefined {
    return this.store.statement<AttemptRow>(`SELECT * FROM check_attempts WHERE ${clause}`).get(...values);
  }
}

function toAttempt({ id, number, result, has_fixes, doubt, accepted }: AttemptRow): Attempt {
  const committed = result === null ? null : ResultCommit.parse(JSON.parse(result));
  return { id, number, result: committed, hasFixes: has_fixes === 1, doubt, isAccepted: accepted === 1 };
}
