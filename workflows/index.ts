export { recover } from './recover/workflow.js';
export { run } from './run/workflow.js';
