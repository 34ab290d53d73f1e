// Discord, Slack, Telegram and n8n: commands in, notifications out.

export { Channels } from './channels/channels.js';
export { CHANNEL_ALERTS } from './channels/health.js';
export { chatGroup } from './group.js';
export type { NotificationsSchema } from './notifications/queue.js';
export { CHANNEL_DESTINATIONS } from './notifications/threads.js';
