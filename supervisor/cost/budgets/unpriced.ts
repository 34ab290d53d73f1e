import type { Alerts } from '../../core/index.js';
import type { Ledger } from '../ledger/ledger.js';

const CAUSE = 'unpriced/';

/** A budget cannot see a model that has no price, and has to say so. Gives what to do at each start. */
export function alertOfUnpriced(ledger: Ledger, alerts: Alerts): () => void {
  const told = new Set<string>();

  ledger.changes.on('charged', ({ model, isUnpriced }) => {
    if (!isUnpriced || told.has(model)) return;
    told.add(model);
    alerts.raise(CAUSE + model, {
      message: `The model ${model} has no price, so no budget sees what it costs.`,
      hint: 'Give it one under cost.prices, 0 if it is free, and restart the supervisor.',
    });
  });

  // One that is still unpriced and in use comes back with its next call.
  return () => {
    for (const { cause } of alerts.list()) if (cause.startsWith(CAUSE)) alerts.clear(cause);
  };
}
