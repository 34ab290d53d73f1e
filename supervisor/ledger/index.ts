export * from './calendar.js';
export { type Charge, Ledger } from './ledger.js';
export type { Sum, Sums } from './sums.js';
export { type Totals, WHOLE_FLEET } from './totals.js';
