export { resultHandlers } from './handlers.js';
export { VerifyCopies } from './verify-copies.js';
