export { EventLog, type NewEvent, type Subject } from './log.js';
export { Projections } from './projections.js';
export { EventReader } from './reader.js';
