export * from './requests/allowances.js';
export * from './requests/checkouts.js';
export { type ForRun, requestKey, type RequestType } from './requests/definition.js';
export * from './requests/environment.js';
export * from './requests/gates.js';
export * from './requests/node.js';
export * from './requests/results.js';
export * from './requests/runs.js';
export * from './requests/sessions.js';
