import { type CheckServices, createChecks, secretsCheck } from '../checks/index.js';
import type { Group } from '../core/index.js';
import type { CostServices } from '../cost/index.js';
import { SessionTools } from '../runs/index.js';
import { createCheckouts } from './checkouts/checkouts.js';
import type { Moves } from './checkouts/moves.js';
import { repairLostRecords } from './checkouts/repairs.js';
import { createDelegation } from './delegation/delegation.js';
import { createDependencies } from './dependencies/dependencies.js';
import { createGates } from './gates/gates.js';
import { createHandover } from './handover/handover.js';
import { createMemory } from './memory/memory.js';
import { Milestones } from './milestones/milestones.js';
import { createPlans } from './plans/capability.js';
import type { Plans } from './plans/plans.js';
import { createProvisioning } from './provisioning/provisioning.js';
import { sessionActivities } from './sessions/activities.js';
import { createPrompts } from './sessions/prompts.js';

export interface OrchestrationServices extends CheckServices, CostServices {
  milestones: Milestones;
  moves: Moves;
  plans: Plans;
}

export function orchestrationGroup(lower: CheckServices & CostServices): Group<OrchestrationServices> {
  const { verify, reviews } = lower;
  const milestones = new Milestones(lower);
  const checkouts = createCheckouts({ ...lower, milestones });
  const plans = createPlans(lower);
  const deps = { ...lower, milestones, moves: checkouts.moves, plans: plans.plans };
  const [delegation, memory] = [createDelegation(deps), createMemory(deps)];

  // What a reported result has to pass, in this order.
  const checks = createChecks(deps, [
    delegation.integrationCheck,
    verify,
    secretsCheck(deps),
    ...reviews.checks,
    ...plans.checks,
    delegation.returnCheck,
  ]);
  const tools = new SessionTools(deps, [...delegation.tools, reviews.tool, ...memory.tools]);
  const prompts = createPrompts(deps, memory.anchorsOf, [delegation.brief, memory.brief]);

  return {
    services: deps,
    capabilities: {
      milestones,
      checkouts,
      repairs: repairLostRecords(deps),
      plans,
      dependencies: createDependencies(deps),
      delegation,
      checks,
      tools,
      memory,
      sessionSteps: { activities: sessionActivities(deps, prompts, tools) },
      handover: createHandover(deps, prompts),
      provisioning: createProvisioning(deps),
      gates: createGates(deps),
    },
  };
}
