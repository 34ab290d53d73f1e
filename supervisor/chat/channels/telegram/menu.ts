import type { BotCommand } from 'grammy/types';
import { toUnderscoreName } from '../../../../protocol/arguments/chat-line.js';
import { shorten } from '../../../../protocol/text.js';

const MOST_COMMANDS = 100;
const DESCRIPTION_LENGTH = { most: 256, least: 3 };
/** Telegram also limits the whole menu, and does not say to what. Other bots have met that from about 4 KB of text. */
const MOST_TEXT_BYTES = 3500;

/** The longest descriptions are cut until the menu fits. `/help` has them whole, and any command that is left out. */
export function menuOf(commands: { name: string; summary: string }[]): BotCommand[] {
  const listed = [{ name: 'help', summary: 'List the commands.' }, ...commands].slice(0, MOST_COMMANDS);
  for (let length = DESCRIPTION_LENGTH.most; ; length--) {
    const menu = listed.map(({ name, summary }) => ({
      command: toUnderscoreName(name),
      description: shorten(summary, length),
    }));
    const bytes = Buffer.byteLength(menu.map(({ command, description }) => command + description).join(''));
    if (bytes <= MOST_TEXT_BYTES || length === DESCRIPTION_LENGTH.least) return menu;
  }
}
