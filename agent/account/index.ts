export { changedChecks } from './cautions/changed-checks.js';
export { quoteDiff } from './diffs.js';
export { RunEndings } from './endings.js';
export { accountHandlers } from './handlers.js';
export { cautionsOn } from './work.js';
