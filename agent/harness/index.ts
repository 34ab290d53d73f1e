export { HarnessRegistry } from './registry.js';
export * from './port.js';
export { projectInstructions, roleInstructions } from './plugin-runtime/instructions.js';
