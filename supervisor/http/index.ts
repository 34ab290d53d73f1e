// The REST API, the event stream, the dashboard, and the nodes' WebSockets.

export { listen } from './listen.js';
export { buildHttpServer } from './server.js';
export { reloadCertificate } from './transport.js';
