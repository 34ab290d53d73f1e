export { missingWork } from './missing-work.js';
export {
  commitWithMilestone,
  fastForward,
  markTransferred,
  requireWorkOf,
  restoreCheckout,
} from './restore-checkout.js';
export { rollBack } from './rollback.js';
export {
  baseOf,
  changesSince,
  deleteSnapshots,
  describeChanges,
  looksDirty,
  snapshotHead,
  type TakenSnapshot,
  takeSnapshot,
  treeOf,
  treeWithNotesOf,
  withSnapshotError,
} from './snapshots.js';
