export { Sessions } from './sessions.js';
