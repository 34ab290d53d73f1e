export { carryingHandlers } from './carrying-handlers.js';
export { Checkouts } from './checkouts.js';
export { CheckoutWatch } from './checkout-watch.js';
export { RunEnvironments } from './environments.js';
export { runHandlers } from './handlers.js';
export { lifecycleHandlers } from './lifecycle-handlers.js';
export { onlyVisits, OpenRuns } from './open-runs.js';
export { sessionHandlers } from './session-handlers.js';
export { retellingHandler } from './retelling-handler.js';
