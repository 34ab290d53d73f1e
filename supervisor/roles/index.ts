export { roleHandlers } from './commands.js';
export { roleAmong, Roles } from './roles.js';
