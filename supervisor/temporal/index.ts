export { Temporal } from './temporal.js';
export type { WorkflowEnd, Workflows } from './workflows.js';
