export { HarnessRegistry } from './harnesses.js';
export * from './port.js';
export { projectInstructions, roleInstructions } from './inside/instructions.js';
