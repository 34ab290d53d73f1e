export { type Author, type RunWorkspace, OwnershipTracker, type TimeSpan } from './ownership.js';
export type { RunFiles } from './run-files.js';
