export { NodeIdentities } from './identities.js';
export { screenOf } from './screen.js';
