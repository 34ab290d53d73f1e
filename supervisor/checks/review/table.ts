import { ReviewVerdict } from '../../../protocol/records/evidence.js';
import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE reviews (
     reviewer_id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), attempt_id TEXT NOT NULL, role TEXT NOT NULL,
     commit_id TEXT NOT NULL, verdict TEXT, findings TEXT, UNIQUE (run_id, attempt_id, role));`,
];

const COLUMNS = {
  ...ReviewVerdict.pick({ role: true, verdict: true, findings: true }).shape,
  reviewerId: column.text,
  /** The run under review. In a `Review`, `runId` is the reviewer. */
  runId: column.text,
  attemptId: column.text,
  commitId: column.text,
};

export interface Review extends ReviewVerdict {
  attemptId: string;
}

/** Each reviewer of each attempt, and what it has said. */
export class ReviewTable {
  private readonly table: Table<'reviews', typeof COLUMNS>;

  constructor(store: Store) {
    this.table = store.migrate('reviews', MIGRATIONS).table('reviews', COLUMNS);
  }

  /** Oldest first. */
  of(reviewedId: string): Review[] {
    return this.table.all({ runId: reviewedId }).map(toReview);
  }

  by(reviewerId: string): Review | undefined {
    return this.table.all({ reviewerId }).map(toReview)[0];
  }

  add(reviewedId: string, { runId, attemptId, role, commit }: Omit<Review, 'verdict' | 'findings'>): void {
    this.table.insert({ reviewerId: runId, runId: reviewedId, attemptId, role, commitId: commit });
  }

  saveVerdict({ runId, verdict, findings }: Pick<Review, 'runId' | 'verdict' | 'findings'>): void {
    this.table.update({ reviewerId: runId }, { verdict, findings });
  }
}

function toReview({ reviewerId, commitId, ...row }: RowOf<typeof COLUMNS>): Review {
  return { ...row, runId: reviewerId, commit: commitId };
}
