export { Budgets } from './budgets.js';
export { COST_ALERT } from './enforcement.js';
export type { Limits } from './limits.js';
