export { ContextFolder } from './context.js';
export { gitPath } from './git.js';
export { looksDirty, pinFiles, takeSnapshot, workTree } from './snapshots.js';
