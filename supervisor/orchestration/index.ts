// What leads to a run and follows from it: gates, checkouts, handovers, plans, dependencies and delegation.

export { orchestrationGroup, type OrchestrationServices } from './group.js';
