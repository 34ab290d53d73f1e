export * from './allowances.js';
export * from './checkouts.js';
export { type RunArgs, requestKey, type RequestType } from './definition.js';
export * from './environment.js';
export * from './gates.js';
export * from './node.js';
export * from './results.js';
export * from './runs.js';
export * from './sessions.js';
