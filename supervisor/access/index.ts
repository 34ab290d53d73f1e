export * from './actor.js';
export { localToken, Tokens } from './tokens.js';
