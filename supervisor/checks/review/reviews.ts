import { type Capability, combine } from '../../core/index.js';
import type { ToolService } from '../../runs/index.js';
import type { Check } from '../check.js';
import { reviewCheck } from './check.js';
import { Escalation, type EscalationDeps } from './escalation.js';
import { Reviewers } from './reviewers.js';
import { ReviewTable } from './table.js';
import { serveVerdictTool, verdictCheck } from './verdicts.js';

export interface Reviews extends Capability {
  escalation: Escalation;
  tool: ToolService;
  table: ReviewTable;
  /** One for a run that is reviewed, and one for a reviewer. */
  checks: Check[];
  reviewers: Reviewers;
}

/** A reviewer is a read-only run below the one that it judges, and its verdict is that run's check. */
export function createReviews(deps: Omit<EscalationDeps, 'review'>): Reviews {
  const table = new ReviewTable(deps.store);
  const reviewers = new Reviewers({ ...deps, table });
  const check = reviewCheck(deps, table, reviewers);

  const escalation = new Escalation({ ...deps, review: check });
  const [tool, checks] = [serveVerdictTool(table), [check, verdictCheck(table)]];
  return { ...combine(reviewers, escalation), reviewers, escalation, tool, table, checks };
}
