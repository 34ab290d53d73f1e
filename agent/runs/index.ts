export { carryingHandlers } from './carrying-handlers.js';
export { Checkouts } from './checkouts.js';
export { runHandlers } from './handlers.js';
export { lifecycleHandlers } from './lifecycle-handlers.js';
export { OpenRuns } from './open-runs.js';
export { sessionHandlers } from './session-handlers.js';
export { retellingHandler } from './retelling-handler.js';
