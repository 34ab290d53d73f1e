import type { Role } from '../../../protocol/roles/role.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import type { Attempt, Check, CommittedAttempt } from '../check.js';
import type { Reviewers } from './reviewers.js';
import type { Review, ReviewTable } from './table.js';
import { passedBy, rejectedBy } from './wording.js';

/** Passes when every reviewer has. They work at the same time, so the author gets all findings at once. */
export function reviewCheck({ store, runs }: RunServices, table: ReviewTable, reviewers: Reviewers): Check {
  const reviewsOf = (runId: string, { id }: Attempt): Review[] =>
    table.of(runId).filter(({ attemptId }) => attemptId === id);

  function startMissing(roles: Role[], run: StoredRun, attempt: CommittedAttempt): void {
    const started = reviewsOf(run.id, attempt).map(({ role }) => role);
    const cautions = [...runs.details.cautionsOf(run.id), ...(attempt.doubt === null ? [] : [attempt.doubt])];
    const submission = { attemptId: attempt.id, commit: attempt.result.commit, cautions };
    for (const role of roles)
      if (!started.includes(role.name)) reviewers.startReviewer(role, run, submission);
  }

  return {
    name: 'review',
    verifies: true,
    appliesTo: (run) => reviewers.namesFor(run).length > 0,
    title: (run) => `Review: start ${reviewers.namesFor(run).join(', ')}`,
    async evaluate(run, attempt) {
      const roles = reviewers.rolesFor(run);
      if (typeof roles === 'string') return { status: 'undecidable', problem: roles };
      store.transaction(() => startMissing(roles, run, attempt));

      const reviews = reviewsOf(run.id, attempt).filter(({ role }) =>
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
      const problem = `The reviewer ${silent.role}, run ${silent.runId}, gave no verdict. ${why}`.trim();
      return { status: 'undecidable', problem };
    },
  };
}
