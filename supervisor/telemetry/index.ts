export { logChanges } from './logs.js';
export { createMetrics } from './metrics.js';
