// `npm run reference` writes this from protocol/config/chats/index.ts.
export { discord } from './discord/discord.js';
export { slack } from './slack/slack.js';
export { telegram } from './telegram/telegram.js';
