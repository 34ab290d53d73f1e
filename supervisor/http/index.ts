export type { DownloadHandler } from './downloads.js';
export { Installer } from './installer.js';
export { listen } from './listen.js';
export { buildHttpServer } from './server.js';
