export { originalCheckFiles } from './cautions/changed-checks.js';
export { quoteDiff } from './diffs.js';
export { RunEndRecorder } from './endings.js';
export { reportHandlers } from './handlers.js';
export { findCautions } from './work.js';
