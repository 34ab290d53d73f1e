export { RunEndings } from './endings.js';
export { accountHandlers } from './handlers.js';
export { quoteDiff } from './diffs.js';
