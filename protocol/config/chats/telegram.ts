import * as z from 'zod';
import { chatId, chatKeys } from './section.js';

const anyId = chatId(/^-?\d+$/, 'must be an id of digits: send /id to the bot');

const SHARED_IDS = ['1087968824', '136817688', '777000'];

export const Telegram = z.strictObject(
  chatKeys(
    anyId,
    anyId.refine(
      (id) => !SHARED_IDS.includes(id),
      'is the id of everybody who writes anonymously or as a channel',
    ),
  ),
);
export type TelegramConfig = z.infer<typeof Telegram>;
