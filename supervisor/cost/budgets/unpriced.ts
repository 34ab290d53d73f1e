import { type Alerts, type Capability, on } from '../../core/index.js';
import { usageCharged } from '../ledger/ledger.js';

const CAUSE = 'unpriced/';

/** A budget cannot see a model that has no price, and has to say so. */
export function alertOnUnpricedModels(alerts: Alerts): Capability {
  return {
    hookHandlers: [
      on(usageCharged, ({ model, isUnpriced }) => {
        if (isUnpriced && !alerts.isRaised(CAUSE + model))
          alerts.raise(CAUSE + model, {
            message: `The model ${model} has no price, so no budget sees what it costs.`,
            hint: 'Give it one under cost.prices, 0 if it is free, and restart the supervisor.',
          });
      }),
    ],
    // One that is still unpriced and in use comes back with its next call.
    start: () => alerts.clearOthers(CAUSE),
  };
}
