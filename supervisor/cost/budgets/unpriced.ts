import { type Alerts, type Capability, on } from '../../core/index.js';
import { usageCharged } from '../ledger/ledger.js';

const CAUSE = 'unpriced/';

/** A model with no price is charged a guess, which may stop a run that costs nothing, or let a dear one go on. */
export function alertOnUnpricedModels(alerts: Alerts): Capability {
  return {
    hookHandlers: [
      on(usageCharged, ({ model, isUnpriced }) => {
        if (isUnpriced && !alerts.isRaised(CAUSE + model))
          alerts.raise(CAUSE + model, {
            message: `The model ${model} has no price, so budgets charge it cost.fallback_price.`,
            hint: 'Give it one under cost.prices, 0 if it is free or on a subscription, and restart the supervisor.',
          });
      }),
    ],
    // One that is still unpriced and in use comes back with its next call.
    start: () => alerts.clearOthers(CAUSE),
  };
}
