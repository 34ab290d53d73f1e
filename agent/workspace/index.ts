export { BLANK_NOTES, ContextFolder } from './context.js';
export { type Comparison, hasCommit, patchOfDiff, sizeOfDiff } from './diff.js';
export { currentBranch, excludeFromGit, git, gitPath } from './git.js';
export { Notes } from './notes.js';
export { Projects } from './projects.js';
export { changesSince, describeChanges, looksDirty, pinFiles, takeSnapshot, workTree } from './snapshots.js';
export { Workspace } from './workspace.js';
