export { secretsCheck } from './check.js';
export { secretHandlers } from './commands.js';
export { KnownSecrets } from './table.js';
