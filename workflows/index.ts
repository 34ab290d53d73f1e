export { recover } from './recover/workflow.js';
export { run } from './run/workflow.js';
export { handover } from './handover/workflow.js';
export { provision } from './provision/workflow.js';
export { environmentChecks } from './environment-checks/workflow.js';
export { dependencies } from './dependencies/workflow.js';
export { plan } from './plan/workflow.js';
