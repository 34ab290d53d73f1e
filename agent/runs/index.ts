export { transferHandlers } from './carrying-handlers.js';
export { CheckoutPreparer } from './checkouts.js';
export { CheckoutWatcher } from './checkout-watch.js';
export { RunEnvironments } from './environments.js';
export { runHandlers } from './handlers.js';
export { lifecycleHandlers } from './lifecycle-handlers.js';
export { isReadOnlyGuest, OpenRuns } from './open-runs.js';
export { sessionHandlers } from './session-handlers.js';
export { replayHandler } from './retelling-handler.js';
