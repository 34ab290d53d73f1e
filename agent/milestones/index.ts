export { milestoneHandlers } from './handlers.js';
export { ProgressWatch } from './progress-watch.js';
