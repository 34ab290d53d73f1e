export {
  type Application,
  dirtyNotice,
  DIRTY_CHECKOUT_NOTICE,
  type RoleSettings,
  settingsBelow,
  settingsFor,
} from './admission.js';
export type { RunDirectory } from './directory.js';
export { type Change, PARENT_PAUSE_HOLD, PAUSE_HOLD, PERSON_HOLD, type RunChanges } from './lifecycle.js';
export { Runs } from './runs.js';
export type { RunOutline, RunRow, RunTable } from './table.js';
export { requireInService } from './placement/index.js';
export {
  cautionsOf,
  gatesOf,
  hasOwnDiff,
  isInOwnDirectory,
  isUnderWay,
  onlyVisits,
  returnsTo,
  roleOf,
} from './row.js';
export { harnessOf, modelsOn, requireFit } from './harness.js';
