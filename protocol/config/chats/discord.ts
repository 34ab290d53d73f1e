import * as z from 'zod';
import { chatId, chatKeys } from './section.js';

const id = chatId(/^\d+$/, 'must be an id of digits: turn on Developer Mode, and choose Copy ID');

export const Discord = z.strictObject({
  ...chatKeys(id, id),
  guild_id: id.describe('The id of the one server on which the bot works.'),
});
export type DiscordConfig = z.infer<typeof Discord>;
