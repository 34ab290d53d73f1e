import type { Check, CheckServices } from '../../checks/index.js';
import { type Capability, combine } from '../../core/index.js';
import { planActivities } from './activities.js';
import { planHandlers } from './commands.js';
import { consentCheck } from './consent-check.js';
import { mergeCheck } from './merge-check.js';
import { Plans } from './plans.js';
import { PlanTable } from './table.js';

/** Graphs of tasks. Each task is a run in a worktree, whose last check merges it into the plan's branch. */
export function createPlans(deps: CheckServices): Capability & { plans: Plans; checks: Check[] } {
  const parts = { ...deps, table: new PlanTable(deps.store) };
  const plans = new Plans(parts);
  const [consent, merge] = [consentCheck(parts), mergeCheck(parts)];
  return {
    ...combine(plans, consent, merge, {
      commands: planHandlers(plans, deps.runs, deps.roles),
      activities: planActivities(plans, parts),
    }),
    plans,
    checks: [consent, merge],
  };
}
