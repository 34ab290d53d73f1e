export { classifyProviderError, isTransient } from './classify.js';
export { ProviderFailure } from './failure.js';
