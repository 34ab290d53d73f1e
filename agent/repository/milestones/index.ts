export { milestoneHandlers } from './handlers.js';
export { ProgressWatcher } from './progress-watcher.js';
