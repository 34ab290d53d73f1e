// What every group builds on: SQLite, the event log, the outbox, commands, access and Temporal.

export { type Actor, BEYOND_TEAM, HAL, requireAccess, type TokenHolder } from './access/actor.js';
export { localToken } from './access/local-token.js';
export { bearerOf, WrongSecret } from './access/secrets.js';
export { isLinkCode, type SignIn } from './access/sign-ins.js';
export { type NodeCredential, SERVER_TOKEN_ID, Tokens } from './access/tokens.js';
export { EVERY_TEAM, isVisibleTo, maySee } from './access/visibility.js';
export { Alerts } from './alerts/alerts.js';
export { type Capabilities, type Capability, combine, type Restore } from './capability.js';
export { type Dispatch, dispatchAs } from './commands/ask.js';
export { auditEntryCommitted } from './commands/audit.js';
export { Dispatcher } from './commands/dispatcher.js';
export {
  type CommandHandler,
  type DownloadHandler,
  handle,
  handleAfter,
  parseArguments,
} from './commands/handler.js';
export { EventLog, type NewEvent, type Subject } from './events/log.js';
export { onEvent, onEveryEvent, type Projection, projectionCaughtUp } from './events/projector.js';
export { coreGroup, type CoreServices, type Group, type SupervisorDeps } from './group.js';
export { defineHook, type HookHandler, Hooks, on } from './hooks.js';
export { Outbox, type Post } from './outbox/outbox.js';
export { CONFIG_ALERT, reloadOnHangUp, settingsReloaded } from './settings/reload.js';
export { Settings } from './settings/settings.js';
export { type ConfiguredTeam, Teams } from './settings/teams.js';
export { column, type NewRowOf, type RowOf } from './store/columns.js';
export { lockAcrossContainers } from './store/folder-lock.js';
export { newId } from './store/ids.js';
export { mapPage, pageFrom, pageWithin, rowsAfter, rowsBefore, toPage } from './store/paging.js';
export { queryBuilder } from './store/queries.js';
export { DATABASE_FILE, type Statement, Store, type WriteBuffer } from './store/store.js';
export { type SchemaOf, Table } from './store/table.js';
export { TEMPORAL_ALERT } from './temporal/health.js';
export { TEMPORAL_DESTINATIONS } from './temporal/registry.js';
