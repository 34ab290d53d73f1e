// What leads to a run and follows from it: gates, checkouts, handovers, plans, dependencies and delegation.

export { createCheckouts } from './checkouts/checkouts.js';
export { Moves } from './checkouts/moves.js';
export { createDelegation } from './delegation/delegation.js';
export { createDependencies } from './dependencies/dependencies.js';
export { Gates } from './gates/gates.js';
export { createHandover } from './handover/handover.js';
export { createMemory } from './memory/memory.js';
export { Milestones } from './milestones/milestones.js';
export { createPlans } from './plans/capability.js';
export { Plans } from './plans/plans.js';
export { createPrompting } from './prompts.js';
export { createProvisioning } from './provisioning/provisioning.js';
