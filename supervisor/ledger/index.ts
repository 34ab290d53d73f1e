export * from './calendar.js';
export { type Charge, Ledger } from './ledger.js';
export { type Sum, type Totals, WHOLE_FLEET } from './totals.js';
