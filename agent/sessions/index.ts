export { Sessions } from './sessions.js';
export type { Session } from './session.js';
export { UserSessionWatcher } from './user-session-watcher.js';
export type { SessionRecord } from './record.js';
export { toolCallRefused } from './asks.js';
