export { findCautions } from './cautions.js';
export { originalCheckFiles } from './changed-checks.js';
