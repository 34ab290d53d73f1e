export { type Author, type Holder, Ownership, type Span } from './ownership.js';
export type { RunFiles } from './run-files.js';
