import type { Check } from '../../../activities/index.js';
import type { ForDiff } from '../../../protocol/requests.js';
import { ReviewCheck, type ReviewCheckParts } from './check.js';
import { askPersonAtLast, type DecisionParts } from './decision.js';
import { Reviewers, type ReviewerParts } from './reviewers.js';
import { ReviewTable } from './table.js';
import { verdictCheck, type VerdictParts } from './verdicts.js';

export type ReviewNeeds = Omit<
  ReviewCheckParts & ReviewerParts & VerdictParts & DecisionParts,
  'table' | 'reviewers' | 'check'
>;

export interface Reviews {
  table: ReviewTable;
  /** One for a run that is reviewed, and one for a reviewer. */
  checks: Check[];
  /** The diff that a run is to review, if it is a reviewer. */
  diffFor: (runId: string) => ForDiff | undefined;
}

/** A reviewer is a read-only run below the one that it judges, and its verdict is that run's check. */
export function createReviews(needs: ReviewNeeds): Reviews {
  const table = new ReviewTable(needs.store);
  const reviewers = new Reviewers({ ...needs, table });
  const check = new ReviewCheck({ ...needs, table, reviewers });
  askPersonAtLast({ ...needs, check });

  return {
    table,
    checks: [check, verdictCheck({ ...needs, table })],
    diffFor: (runId) => reviewers.diffFor(runId),
  };
}
