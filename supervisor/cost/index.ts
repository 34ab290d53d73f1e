// What was spent, what may be, and what the providers bill.

export { COST_ALERT } from './budgets/enforcement.js';
export { costGroup, type CostServices } from './group.js';
export { timezoneName, today } from './ledger/calendar.js';
export { WHOLE_FLEET } from './ledger/totals.js';
