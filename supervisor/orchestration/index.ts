// What leads to a run and follows from it: gates, checkouts, handovers, plans, dependencies and delegation.

export { Moves } from './checkouts/moves.js';
export { orchestrationGroup, type OrchestrationServices } from './group.js';
export { Milestones } from './milestones/milestones.js';
export { Plans } from './plans/plans.js';
