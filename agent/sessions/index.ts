export { Sessions } from './sessions.js';
export type { Session } from './session.js';
export { PeoplesSessions } from './people.js';
export type { SessionRecord } from './record.js';
export { refusal } from './asks.js';
