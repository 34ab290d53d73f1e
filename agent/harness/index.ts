export { HarnessRegistry } from './registry.js';
export type { ModelRates } from './model-rates.js';
export * from './port.js';
export { projectInstructions, roleInstructions } from './plugin-runtime/instructions.js';
