export { Hub } from './hub.js';
export { PostedRequests } from './posted-requests.js';
