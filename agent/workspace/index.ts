export { ContextFolder } from './context.js';
export { gitPath } from './git.js';
export { Notes } from './notes.js';
export { changesSince, describeChanges, looksDirty, pinFiles, takeSnapshot, workTree } from './snapshots.js';
