export { childEnvironment, replaceEnvironment } from './child-environment.js';
export { Masker } from './masker.js';
export { scanForSecrets } from './run-scanner.js';
