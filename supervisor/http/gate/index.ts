export { Gate } from './gate.js';
export { refuseOnSocket, RateLimited } from './refusals.js';
