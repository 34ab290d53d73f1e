export { authorCommit, identityFor } from './authorship.js';
export {
  commitWithMilestone,
  fastForward,
  markTransferred,
  requireWorkOf,
  restoreCheckout,
} from './carrying.js';
export { describeSkipped, SKIP_REASONS, type Skipped, stampOf, statOf } from './changed-files.js';
export { BLANK_NOTES, ContextFolder, PROGRESS } from './context.js';
export {
  type PathChange,
  changesOf,
  type Comparison,
  hasCommit,
  patchOfDiff,
  shownAsBinary,
  sizeOfDiff,
} from './diff.js';
export {
  operationIn,
  requireFilters,
  requireNoGitOperation,
  requireFullHistory,
  unfinishedOperation,
} from './fitness.js';
export {
  tryGit,
  commitTree,
  commonGitFolder,
  currentBranch,
  emptyTree,
  excludeFromGit,
  excludeRule,
  excludeUntracked,
  git,
  gitPath,
  headCommit,
  inGitFolder,
  isAncestor,
  isCheckedOut,
  isTracked,
  resolveCommit,
  splitNul,
  succeeds,
} from './git.js';
export { ignoredEntries, isBuildOutput, isWithin } from './ignored.js';
export { missingWork } from './missing-work.js';
export { SessionNotes } from './notes.js';
export { archiveNotesOfOtherGoal, recordNotesOwner, notesDescribeWork } from './notes-owner.js';
export {
  recordPersonalCommits,
  PERSONAL_COMMITS_FILE,
  type PersonalCommits,
  personalPathsIn,
  readPersonalCommits,
} from './personal-commits.js';
export { Projects } from './projects.js';
export { guardPush, hasSecretName } from './push-guard.js';
export {
  remoteUrlOf,
  isUnpushed,
  fetchedCommits,
  fetchCommit,
  NETWORK_OPTIONS,
  push,
  gitErrorText,
} from './remote.js';
export { rollBack } from './rollback.js';
export { ScratchIndex } from './scratch-index.js';
export {
  baseOf,
  changesSince,
  deleteSnapshots,
  describeChanges,
  withSnapshotError,
  snapshotHead,
  looksDirty,
  type TakenSnapshot,
  takeSnapshot,
  treeOf,
  treeWithNotesOf,
  workTree,
} from './snapshots.js';
export {
  applyChange,
  bytesOf,
  type VersionChange,
  differences,
  isRegularFile,
  objectOf,
  parseRaw,
  RAW_FORMAT,
  SUBMODULE_MODE,
  type FileVersion,
  versionsIn,
} from './versions.js';
export { outsideNotes, Workspace } from './workspace.js';
