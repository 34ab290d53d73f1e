// The list of chats: each one's config section, under the chat's name.
export { Discord as discord } from './discord.js';
export { Slack as slack } from './slack.js';
export { Telegram as telegram } from './telegram.js';
