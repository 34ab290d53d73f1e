export { checkHandlers } from './handlers.js';
export { gateHandlers } from './gates.js';
