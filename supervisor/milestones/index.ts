export { Milestones } from './milestones.js';
export type { MilestoneRow } from './table.js';
