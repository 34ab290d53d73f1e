export { recover } from './recover/workflow.js';
export { run } from './run/workflow.js';
export { handover } from './handover/workflow.js';
