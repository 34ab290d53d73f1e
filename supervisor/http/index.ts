export { listen } from './listen.js';
export { buildHttpServer } from './server.js';
