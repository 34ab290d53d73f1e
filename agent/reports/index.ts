export { quoteDiff } from './diffs.js';
export { RunEndRecorder } from './run-end-recorder.js';
export { reportHandlers } from './handlers.js';
