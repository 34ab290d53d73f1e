import type { Check, CheckResult, CommittedAttempt } from '../../../activities/index.js';
import type { Role } from '../../../protocol/roles/role.js';
import { type Basis, STEERING_ADVICE } from '../../../protocol/workflows.js';
import type { Store } from '../../core/index.js';
import { cautionsOf, type RunRow, type Runs } from '../../runs/index.js';
import type { Reviewers } from './reviewers.js';
import type { Review, ReviewTable } from './table.js';
import { passedBy, rejectedBy } from './wording.js';

const PENDING = { result: 'pending' } as const;

export interface ReviewCheckParts {
  store: Store;
  runs: Runs;
  table: ReviewTable;
  reviewers: Reviewers;
}

/** Passes when every reviewer has. They work at the same time, so the author gets all findings at once. */
export class ReviewCheck implements Check {
  readonly name = 'review';
  readonly verifies = true;

  constructor(private readonly parts: ReviewCheckParts) {}

  appliesTo({ id }: { id: string }): boolean {
    return this.parts.reviewers.namesFor(this.parts.runs.table.get(id)).length > 0;
  }

  async evaluate(
    { id }: { id: string },
    attempt: CommittedAttempt,
    basis: Basis,
  ): Promise<CheckResult | typeof PENDING> {
    const { runs, reviewers } = this.parts;
    const run = runs.table.get(id);
    const roles = reviewers.rolesFor(run);
    if (typeof roles === 'string') return this.callPerson(basis, roles);

    this.startMissing(roles, run, attempt, basis);
    const reviews = this.reviewsOf(id, attempt).filter(({ role }) => roles.some(({ name }) => name === role));
    if (reviews.length < roles.length || reviews.some(({ runId }) => runs.table.get(runId).ended_at === null))
      return PENDING;

    const rejections = reviews.filter(({ verdict }) => verdict === 'reject');
    if (rejections.length > 0) return rejectedBy(rejections);
    const silent = reviews.find(({ verdict }) => verdict === null);
    if (!silent) return passedBy(reviews);
    const why = runs.table.get(silent.runId).detail ?? '';
    return this.callPerson(
      basis,
      `The reviewer ${silent.role}, run ${silent.runId}, gave no verdict. ${why}`,
    );
  }

  private reviewsOf(runId: string, { id }: CommittedAttempt): Review[] {
    return this.parts.table.of(runId).filter(({ attemptId }) => attemptId === id);
  }

  private startMissing(roles: Role[], run: RunRow, attempt: CommittedAttempt, basis: Basis): void {
    const { store, runs, reviewers } = this.parts;
    const missing = (): Role[] =>
      roles.filter(({ name }) => !this.reviewsOf(run.id, attempt).some(({ role }) => role === name));
    if (missing().length === 0) return;

    const commit = attempt.result.commit;
    const cautions = [...cautionsOf(run), ...(attempt.doubt === null ? [] : [attempt.doubt])];
    store.transaction(() => {
      // If the run has moved on, its workflow has news to read.
      if (!runs.port.stands(basis)) return;
      for (const role of missing()) reviewers.start(role, run, { attemptId: attempt.id, commit, cautions });
    });
  }

  /** The author can mend nothing of this, so it gets no feedback. */
  private callPerson(basis: Basis, problem: string): typeof PENDING {
    const detail = `${problem.trim()} ${STEERING_ADVICE}`;
    this.parts.runs.port.holdForPerson(
      basis,
      { state: 'waiting', reason: 'check_failed', detail },
      'its review has failed',
    );
    return PENDING;
  }
}
