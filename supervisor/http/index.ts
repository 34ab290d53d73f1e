// The REST API, the event stream, the dashboard, and the nodes' WebSockets.

export { listen, reloadCertificate } from './listen.js';
export { buildHttpServer } from './server.js';
