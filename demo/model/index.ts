export type { ModelCall } from './conversation.js';
export { offlineEnv } from './offline.js';
export { script } from './script.js';
export { type ModelOptions, type RecordedCall, type ScriptedModel, startModel } from './server.js';
export { errors, type Step } from './steps.js';
