export { type Ask, askAs, type Dispatch } from './ask.js';
export { Dispatcher } from './dispatcher.js';
export { type CommandHandler, handle, handleAfter, parseArguments } from './handler.js';
