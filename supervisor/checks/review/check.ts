import type { Role } from '../../../protocol/roles/role.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import type { Check, CheckAnswer, CommittedAttempt } from '../check.js';
import type { Reviewers } from './reviewers.js';
import type { Review, ReviewTable } from './table.js';
import { passedBy, rejectedBy } from './wording.js';

export type ReviewCheckDeps = RunServices & { table: ReviewTable; reviewers: Reviewers };

/** Passes when every reviewer has. They work at the same time, so the author gets all findings at once. */
export class ReviewCheck implements Check {
  readonly name = 'review';
  readonly verifies = true;

  constructor(private readonly deps: ReviewCheckDeps) {}

  appliesTo(run: StoredRun): boolean {
    return this.deps.reviewers.namesFor(run).length > 0;
  }

  title(run: StoredRun): string {
    return `Review: start ${this.deps.reviewers.namesFor(run).join(', ')}`;
  }

  async evaluate(run: StoredRun, attempt: CommittedAttempt): Promise<CheckAnswer> {
    const { runs, reviewers } = this.deps;
    const roles = reviewers.rolesFor(run);
    if (typeof roles === 'string') return { status: 'undecidable', problem: roles };

    this.startMissing(roles, run, attempt);
    const reviews = this.reviewsOf(run.id, attempt).filter(({ role }) =>
      roles.some(({ name }) => name === role),
    );
    const atWork = reviews.filter(({ runId }) => runs.table.get(runId).endedAt === null);
    const names = atWork.map(({ role, runId }) => `${role} (run ${runId})`).join(', ');
    if (atWork.length > 0) return { status: 'pending', waitingFor: `the review by ${names}` };

    const rejections = reviews.filter(({ verdict }) => verdict === 'reject');
    if (rejections.length > 0) return rejectedBy(rejections);
    const silent = reviews.find(({ verdict }) => verdict === null);
    if (!silent) return passedBy(reviews);
    const why = runs.table.get(silent.runId).detail ?? '';
    return {
      status: 'undecidable',
      problem: `The reviewer ${silent.role}, run ${silent.runId}, gave no verdict. ${why}`.trim(),
    };
  }

  private reviewsOf(runId: string, { id }: CommittedAttempt): Review[] {
    return this.deps.table.of(runId).filter(({ attemptId }) => attemptId === id);
  }

  private startMissing(roles: Role[], run: StoredRun, attempt: CommittedAttempt): void {
    const { store, runs, reviewers } = this.deps;
    const started = this.reviewsOf(run.id, attempt).map(({ role }) => role);
    const cautions = [...runs.details.cautionsOf(run.id), ...(attempt.doubt === null ? [] : [attempt.doubt])];
    const submission = { attemptId: attempt.id, commit: attempt.result.commit, cautions };
    store.transaction(() => {
      for (const role of roles)
        if (!started.includes(role.name)) reviewers.startReviewer(role, run, submission);
    });
  }
}
