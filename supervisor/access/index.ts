export * from './actor.js';
export { localToken } from './local-token.js';
export { Tokens } from './tokens.js';
export { bearerOf } from './secrets.js';
export { isLinkCode, type SignIn } from './sign-ins.js';
