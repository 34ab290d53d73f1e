export { ignoredWorkIn } from './ignored-work.js';
export { baselineOf, makeResult, type ResultPlace } from './result.js';
export { VerifyCopies } from './verify-copies.js';
