export { askAs, type Dispatch } from './ask.js';
export { Audit, type Author } from './audit.js';
export { Dispatcher } from './dispatcher.js';
export { type CommandHandler, handle, handleAfter, parseArguments } from './handler.js';
