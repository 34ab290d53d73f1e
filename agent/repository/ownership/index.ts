export { OPEN_END } from './attribution.js';
export { type Author, type RunWorkspace, OwnershipTracker, type TimeSpan } from './tracker.js';
export type { RunFiles } from './run-files.js';
