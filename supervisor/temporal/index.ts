export { WorkflowKeeper } from './keeper.js';
export { Temporal } from './temporal.js';
export type { Workflows } from './workflows.js';
export { TEMPORAL_ALERT } from './health.js';
