// A run's start, state, holds and placement, and the commands that steer it.

export { DIRTY_CHECKOUT_NOTICE, dirtyNotice } from './admission.js';
export { ApprovalInbox, signalOf, type Verdict } from './approvals/inbox.js';
export type { ApprovalRow } from './approvals/table.js';
export { HALT } from './commands/brakes.js';
export { type RunServices, runsGroup } from './group.js';
export { harnessOf, modelsOn, requireHarnessSupport } from './harness.js';
export { PERSON_HOLD, RESTORE_HOLD } from './holds.js';
export * from './hooks.js';
export type { Change } from './lifecycle.js';
export { RunLookup } from './lookup.js';
export type { MessagesSchema } from './messages.js';
export { roleAmong, Roles } from './roles/roles.js';
export { RunRoles } from './roles/run-roles.js';
export * from './run.js';
export { Runs } from './runs.js';
export { requireInService } from './scheduling/placement.js';
export { type Act, serveLocalTool, serveTool, SessionTools, type ToolService } from './session-tools.js';
export { type RoleSettings, settingsFor } from './settings.js';
export { type RunOutline, type RunsSchema, RunTable } from './table.js';
