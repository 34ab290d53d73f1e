export * from './actor.js';
export { localToken } from './local-token.js';
export { Tokens } from './tokens.js';
