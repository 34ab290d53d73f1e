import type { Group } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import { createBilling } from './billing/billing.js';
import { Budgets } from './budgets/budgets.js';
import type { Limits } from './budgets/limits.js';
import { alertOnUnpricedModels } from './budgets/unpriced.js';
import { Ledger } from './ledger/ledger.js';
import type { Totals } from './ledger/totals.js';
import { createCostReport } from './report/report.js';
import type { UsageGate } from './usage-windows/gate.js';
import { createUsageWindows } from './usage-windows/usage-windows.js';

export interface CostServices {
  totals: Totals;
  budgets: Budgets;
  limits: Limits;
  usageGate: UsageGate;
}

export function costGroup(lower: RunServices): Group<CostServices> {
  const { config, store, hooks, teams, alerts } = lower;
  const ledger = new Ledger(
    store,
    hooks,
    { prices: config.cost.prices, fallbackPrice: config.cost.fallback_price },
    teams,
  );
  const budgets = new Budgets({ ...lower, ledger });
  const billing = createBilling(lower);
  const usageWindows = createUsageWindows(lower);
  const services = { totals: ledger.totals, budgets, limits: budgets.limits, usageGate: usageWindows.gate };

  return {
    services,
    capabilities: {
      ledger,
      unpricedModels: alertOnUnpricedModels(alerts),
      budgets,
      usageWindows,
      billing,
      costReport: createCostReport({ ...lower, ...services, bills: billing.bills }),
    },
  };
}
