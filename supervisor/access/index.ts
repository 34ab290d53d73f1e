export * from './actor.js';
export * from './visibility.js';
export { localToken } from './local-token.js';
export { type NodeCredential, SERVER_TOKEN_ID, Tokens } from './tokens.js';
export { bearerOf, WrongSecret } from './secrets.js';
export { isLinkCode, type SignIn } from './sign-ins.js';
