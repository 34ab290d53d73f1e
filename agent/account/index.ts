export { RunEndings } from './endings.js';
export { accountHandlers } from './handlers.js';
