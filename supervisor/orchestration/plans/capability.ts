import type { Check } from '../../../activities/index.js';
import type { Capability } from '../../core/index.js';
import type { Roles } from '../../runs/index.js';
import { planActivities } from './activities.js';
import { planHandlers } from './commands.js';
import { consentCheck, type ConsentParts } from './consent-check.js';
import { MergeCheck } from './merge-check.js';
import type { TurnParts } from './merge-lock.js';
import { type PlanParts, Plans } from './plans.js';
import { PlanTable } from './table.js';

/** Graphs of tasks. Each task is a run in a worktree, whose last check merges it into the plan's branch. */
export function createPlans(
  needs: Omit<PlanParts, 'table'> & TurnParts & ConsentParts & { roles: Roles },
): Capability & { plans: Plans; checks: Check[] } {
  const parts = { ...needs, table: new PlanTable(needs.store) };
  const plans = new Plans(parts);
  return {
    plans,
    checks: [consentCheck(parts), new MergeCheck(parts)],
    commands: planHandlers(plans, needs.runs, needs.roles),
    activities: planActivities(plans, parts),
  };
}
