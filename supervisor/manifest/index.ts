export { Manifests } from './manifests.js';
