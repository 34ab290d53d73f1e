export { EventLog, type NewEvent, type Subject } from './log.js';
export { EventReader } from './reader.js';
