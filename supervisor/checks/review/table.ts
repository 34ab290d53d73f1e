import type { ReviewVerdict } from '../../../protocol/records/evidence.js';
import type { Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE reviews (
     reviewer_id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), attempt_id TEXT NOT NULL, role TEXT NOT NULL,
     commit_id TEXT NOT NULL, verdict TEXT, findings TEXT, UNIQUE (run_id, attempt_id, role));`,
];

export interface Review extends ReviewVerdict {
  attemptId: string;
}

/** Each reviewer of each attempt, and what it has said. */
export class ReviewTable {
  constructor(private readonly store: Store) {
    store.migrate('reviews', MIGRATIONS);
  }

  /** Oldest first. */
  of(reviewedId: string): Review[] {
    return this.select('run_id = ? ORDER BY rowid', reviewedId);
  }

  by(reviewerId: string): Review | undefined {
    return this.select('reviewer_id = ?', reviewerId)[0];
  }

  add(reviewedId: string, { runId, attemptId, role, commit }: Omit<Review, 'verdict' | 'findings'>): void {
    this.store
      .statement(
        'INSERT INTO reviews (reviewer_id, run_id, attempt_id, role, commit_id) VALUES (?, ?, ?, ?, ?)',
      )
      .run(runId, reviewedId, attemptId, role, commit);
  }

  saveVerdict({ runId, verdict, findings }: Pick<Review, 'runId' | 'verdict' | 'findings'>): void {
    this.store
      .statement('UPDATE reviews SET verdict = ?, findings = ? WHERE reviewer_id = ?')
      .run(verdict, findings, runId);
  }

  private select(clause: string, value: string): Review[] {
    const columns =
      'reviewer_id AS runId, attempt_id AS attemptId, role, commit_id AS "commit", verdict, findings';
    return this.store.statement<Review>(`SELECT ${columns} FROM reviews WHERE ${clause}`).all(value);
  }
}
