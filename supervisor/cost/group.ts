import type { Group } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import { createBilling } from './billing/billing.js';
import { Budgets } from './budgets/budgets.js';
import type { Limits } from './budgets/limits.js';
import { alertOnUnpricedModels } from './budgets/unpriced.js';
import { Ledger } from './ledger/ledger.js';
import type { Totals } from './ledger/totals.js';
import { createCostReport } from './report/report.js';

export interface CostServices {
  totals: Totals;
  budgets: Budgets;
  limits: Limits;
}

export function costGroup(lower: RunServices): Group<CostServices> {
  const { config, store, hooks, teams, alerts } = lower;
  const ledger = new Ledger(store, hooks, config.cost.prices, teams);
  const budgets = new Budgets({ ...lower, ledger });
  const billing = createBilling(lower);
  const services = { totals: ledger.totals, budgets, limits: budgets.limits };

  return {
    services,
    capabilities: {
      ledger,
      unpricedModels: alertOnUnpricedModels(alerts),
      budgets,
      billing,
      costReport: createCostReport({ ...lower, ...services, bills: billing.bills }),
    },
  };
}
