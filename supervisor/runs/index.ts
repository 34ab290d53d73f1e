export type { RunDirectory } from './directory.js';
export { Runs } from './runs.js';
export type { RunRow } from './table.js';
