export { OpencodeHarness } from './opencode/harness.js';
export * from './port.js';
