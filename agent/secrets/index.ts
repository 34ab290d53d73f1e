export { Masker } from './masker.js';
export { scanForSecrets } from './scanning.js';
