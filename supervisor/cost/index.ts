// What was spent, what may be, and what the providers bill.

export { createBilling } from './billing/billing.js';
export { Budgets } from './budgets/budgets.js';
export { COST_ALERT } from './budgets/enforcement.js';
export { Limits } from './budgets/limits.js';
export { timezoneName, today } from './ledger/calendar.js';
export { Ledger } from './ledger/ledger.js';
export { Totals, WHOLE_FLEET } from './ledger/totals.js';
export { createCostReport } from './report/report.js';
