// A run's start, state, holds and placement, and the commands that steer it.

export {
  type Application,
  DIRTY_CHECKOUT_NOTICE,
  dirtyNotice,
  type RoleSettings,
  settingsBelow,
  settingsFor,
} from './admission.js';
export { createApprovals } from './approvals/approvals.js';
export { SessionAsks } from './approvals/asks.js';
export { ApprovalInbox, type Verdict } from './approvals/inbox.js';
export type { ApprovalRow } from './approvals/table.js';
export { createAdoption } from './commands/adopt.js';
export { type Brakes, createBrakes, HALT } from './commands/brakes.js';
export { screenOf } from './event-filter.js';
export { harnessOf, requireFit } from './harness.js';
export { showTrouble } from './health/error-streaks.js';
export { sweepDeafWorkflows } from './health/stuck-workflows.js';
export { type Change, PERSON_HOLD, RESTORE_HOLD } from './lifecycle.js';
export { RunDirectory } from './lookup.js';
export { roleHandlers } from './roles/commands.js';
export { roleAmong, Roles } from './roles/roles.js';
export {
  cautionsOf,
  gatesOf,
  hasOwnDiff,
  isInOwnDirectory,
  isUnderWay,
  onlyVisits,
  returnsTo,
  roleOf,
  type RunRow,
} from './row.js';
export { Runs } from './runs.js';
export { requireInService } from './scheduling/placement.js';
export { scheduleRuns } from './scheduling/queue.js';
export { SessionTools } from './session-tools.js';
export { type RunOutline, RunTable } from './table.js';
