import type { Check, CheckResult, CommittedAttempt } from '../../../activities/index.js';
import type { Role } from '../../../protocol/roles/role.js';
import { type FencingToken, STEERING_ADVICE } from '../../../protocol/workflows/index.js';
import type { Store } from '../../core/index.js';
import { cautionsOf, type RunRow, type Runs } from '../../runs/index.js';
import type { Reviewers } from './reviewers.js';
import type { Review, ReviewTable } from './table.js';
import { passedBy, rejectedBy } from './wording.js';

const PENDING = { result: 'pending' } as const;

export interface ReviewCheckDeps {
  store: Store;
  runs: Runs;
  table: ReviewTable;
  reviewers: Reviewers;
}

/** Passes when every reviewer has. They work at the same time, so the author gets all findings at once. */
export class ReviewCheck implements Check {
  readonly name = 'review';
  readonly verifies = true;

  constructor(private readonly deps: ReviewCheckDeps) {}

  appliesTo({ id }: { id: string }): boolean {
    return this.deps.reviewers.namesFor(this.deps.runs.table.get(id)).length > 0;
  }

  async evaluate(
    { id }: { id: string },
    attempt: CommittedAttempt,
    fence: FencingToken,
  ): Promise<CheckResult | typeof PENDING> {
    const { runs, reviewers } = this.deps;
    const run = runs.table.get(id);
    const roles = reviewers.rolesFor(run);
    if (typeof roles === 'string') return this.callPerson(fence, roles);

    this.startMissing(roles, run, attempt, fence);
    const reviews = this.reviewsOf(id, attempt).filter(({ role }) => roles.some(({ name }) => name === role));
    if (reviews.length < roles.length || reviews.some(({ runId }) => runs.table.get(runId).ended_at === null))
      return PENDING;

    const rejections = reviews.filter(({ verdict }) => verdict === 'reject');
    if (rejections.length > 0) return rejectedBy(rejections);
    const silent = reviews.find(({ verdict }) => verdict === null);
    if (!silent) return passedBy(reviews);
    const why = runs.table.get(silent.runId).detail ?? '';
    return this.callPerson(
      fence,
      `The reviewer ${silent.role}, run ${silent.runId}, gave no verdict. ${why}`,
    );
  }

  private reviewsOf(runId: string, { id }: CommittedAttempt): Review[] {
    return this.deps.table.of(runId).filter(({ attemptId }) => attemptId === id);
  }

  private startMissing(roles: Role[], run: RunRow, attempt: CommittedAttempt, fence: FencingToken): void {
    const { store, runs, reviewers } = this.deps;
    const missing = (): Role[] =>
      roles.filter(({ name }) => !this.reviewsOf(run.id, attempt).some(({ role }) => role === name));
    if (missing().length === 0) return;

    const commit = attempt.result.commit;
    const cautions = [...cautionsOf(run), ...(attempt.doubt === null ? [] : [attempt.doubt])];
    store.transaction(() => {
      // If the run has moved on, its workflow has news to read.
      if (!runs.port.isCurrent(fence)) return;
      for (const role of missing())
        reviewers.startReviewer(role, run, { attemptId: attempt.id, commit, cautions });
    });
  }

  /** The author can mend nothing of this, so it gets no feedback. */
  private callPerson(fence: FencingToken, problem: string): typeof PENDING {
    const detail = `${problem.trim()} ${STEERING_ADVICE}`;
    this.deps.runs.port.holdForPerson(
      fence,
      { state: 'waiting', reason: 'check_failed', detail },
      'its review has failed',
    );
    return PENDING;
  }
}
