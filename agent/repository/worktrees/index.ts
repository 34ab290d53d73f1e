export { isCloned, makeClone, submodulesOf } from './clone.js';
export { missingIgnoredFolders } from './included-files.js';
export { initialIgnoredPaths, recordInitialIgnored } from './unsaved-work.js';
export { land, mergeBranch } from './merging.js';
export { requireFreeBranch, resolveBase } from './start-point.js';
export { exportWork, importBranches, repositoryOf } from './syncing.js';
export { Worktrees } from './worktrees.js';
