export type { DownloadHandler } from './downloads.js';
export { listen } from './listen.js';
export { buildHttpServer } from './server.js';
