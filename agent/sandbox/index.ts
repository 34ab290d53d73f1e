export { Executor, findBackend } from './executor.js';
export { SANDBOX_FILES } from './files.js';
export { judgePath } from './rules.js';
export type { Sandbox } from './sandbox.js';
export { hostOf } from './policy.js';
export { enclose } from './enclosure.js';
