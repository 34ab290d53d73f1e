// What was spent, what may be, and what the providers bill.

export { COST_ALERT } from './budgets/enforcement.js';
export { HISTORY_MS as FORECAST_HISTORY_MS } from './forecast/forecast.js';
export { costGroup, type CostServices } from './group.js';
export { timezoneName, today } from './ledger/calendar.js';
export type { QUARTER_COLUMNS } from './ledger/sums.js';
export { WHOLE_FLEET } from './ledger/totals.js';
export type { SpendPart } from './ledger/sums.js';
