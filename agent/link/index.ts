export { HubLink } from './link.js';
export { type RequestHandler, RequestJournal, serve } from './request-journal.js';
export { ResourceMeter } from './resources.js';
export { type EventSink, type Origin, Spool } from './spool.js';
