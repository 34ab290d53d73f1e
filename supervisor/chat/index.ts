// Discord, Slack, Telegram and n8n: commands in, notifications out.

export { Channels } from './channels/channels.js';
export { CHANNEL_ALERTS } from './channels/health.js';
export type { ChatButtonsSchema } from './commands/buttons.js';
export { chatGroup } from './group.js';
export type { NotificationsSchema } from './notifications/queue.js';
export type { ChatRepliesSchema } from './notifications/replies.js';
export { CHANNEL_DESTINATIONS, type ChatMessagesSchema } from './notifications/threads.js';
