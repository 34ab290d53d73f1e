export { Hub, type Peer } from './hub.js';
export { PostedRequests } from './posted-requests.js';
