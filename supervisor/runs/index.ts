// A run's start, state, holds and placement, and the commands that steer it.

export {
  type Application,
  DIRTY_CHECKOUT_NOTICE,
  dirtyNotice,
  type RoleSettings,
  settingsBelow,
  settingsFor,
} from './admission.js';
export { SessionAsks } from './approvals/asks.js';
export { ApprovalInbox, type Verdict } from './approvals/inbox.js';
export type { ApprovalRow } from './approvals/table.js';
export { type Brakes, HALT } from './commands/brakes.js';
export { type RunServices, runsGroup } from './group.js';
export { harnessOf, requireFit } from './harness.js';
export {
  approvalSettled,
  avoidNode,
  awaitedApprovals,
  canRevokeApproval,
  objectToSteering,
  recomputeHolds,
  referApproval,
  runAdmitted,
  runBegun,
  runEnded,
  runPlaced,
  runSignalled,
  runSteered,
  runUpdated,
} from './hooks.js';
export { type Change, PERSON_HOLD, RESTORE_HOLD } from './lifecycle.js';
export { RunLookup } from './lookup.js';
export { roleAmong, Roles } from './roles/roles.js';
export { RunRoles } from './roles/run-roles.js';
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
export { serveTool, SessionTools, type ToolService } from './session-tools.js';
export { type RunOutline, RunTable } from './table.js';
