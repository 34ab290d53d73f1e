export { notePrepared } from './leftovers.js';
export { land, mergeBranch } from './merging.js';
export { Worktrees } from './worktrees.js';
