export { Channels, type ChatChannel, type Weight } from './channels.js';
export { CHANNEL_ALERTS } from './health.js';
export { fetchWithLogin, postToN8n } from './n8n.js';
export type * from './port.js';
export { testHandler } from './test-command.js';
