export { authorCommit, identityFor } from './authorship.js';
export { commitWith, fastForward, markCarried, requireWorkOf, takeOver } from './carrying.js';
export { describeSkipped, SKIP_REASONS, type Skipped, stampOf, statOf } from './changed-files.js';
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
  operationIn,
  requireFilters,
  requireNothingUnfinished,
  requireWholeHistory,
  unfinishedOperation,
} from './fitness.js';
export {
  ask,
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
export { ignoredEntries, isRebuilt, isWithin } from './ignored.js';
export { missingWork } from './missing-work.js';
export { Notes } from './notes.js';
export { archiveNotesOfOtherGoal, leaveNotes, notesDescribeWork } from './notes-owner.js';
export {
  notePersonalCommits,
  PERSONAL_COMMITS_FILE,
  type PersonalCommits,
  personalPathsIn,
  readPersonalCommits,
} from './personal-commits.js';
export { Projects } from './projects.js';
export { guardPush, hasSecretName } from './push-guard.js';
export { addressOf, isUnpushed, fetchedCommits, obtain, OVER_NETWORK, push, reasonOf } from './remote.js';
export { rollBack } from './rollback.js';
export { ScratchIndex } from './scratch-index.js';
export {
  baseOf,
  changesSince,
  deleteSnapshots,
  describeChanges,
  explainingFailure,
  headUnder,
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
  type Difference,
  differences,
  isRegularFile,
  objectOf,
  parseRaw,
  RAW,
  SUBMODULE_MODE,
  type Version,
  versionsIn,
} from './versions.js';
export { outsideNotes, Workspace } from './workspace.js';
