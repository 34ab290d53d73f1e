export { commitWith, fastForward, markCarried, requireWorkOf, takeOver } from './carrying.js';
export { BLANK_NOTES, ContextFolder, PROGRESS } from './context.js';
export {
  type Change,
  changesOf,
  type Comparison,
  hasCommit,
  patchOfDiff,
  shownAsBinary,
  sizeOfDiff,
} from './diff.js';
export {
  commitTree,
  currentBranch,
  excludeFromGit,
  excludeRule,
  git,
  gitPath,
  headCommit,
  isAncestor,
  isCheckedOut,
  succeeds,
} from './git.js';
export { missingWork } from './missing-work.js';
export { Notes } from './notes.js';
export { Projects } from './projects.js';
export { addressOf, isUnpushed, fetchedCommits, obtain, push } from './remote.js';
export { rollBack } from './rollback.js';
export {
  changesSince,
  deleteSnapshots,
  describeChanges,
  headUnder,
  looksDirty,
  pinFiles,
  takeSnapshot,
  treeOf,
  treeWithNotesOf,
  workTree,
} from './snapshots.js';
export { refuseSecrets } from './outgoing-secrets.js';
export { outsideNotes, Workspace } from './workspace.js';
