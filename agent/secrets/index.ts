export { Masker } from './masker.js';
