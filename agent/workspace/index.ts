export { ContextFolder } from './context.js';
export { type Comparison, hasCommit, patchOfDiff, sizeOfDiff } from './diff.js';
export { directoryFinder } from './directories.js';
export { gitPath } from './git.js';
export { Notes } from './notes.js';
export { changesSince, describeChanges, looksDirty, pinFiles, takeSnapshot, workTree } from './snapshots.js';
