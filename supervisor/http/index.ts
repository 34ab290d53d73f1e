// The REST API, the event stream, the dashboard, and the door for nodes.

export { listen, reloadCertificate } from './listen.js';
export { buildHttpServer } from './server.js';
