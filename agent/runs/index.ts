export { runHandlers } from './handlers.js';
export { OpenRuns } from './open-runs.js';
export { sessionHandlers } from './session-handlers.js';
