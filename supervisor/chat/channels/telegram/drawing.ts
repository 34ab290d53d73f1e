import type { InlineKeyboardButton, InlineKeyboardMarkup } from 'grammy/types';
import { shorten } from '../../../../protocol/text.js';
import type { ChatButton, ChatMessage } from '../port.js';

const BUTTONS_IN_A_ROW = 3;

/** Outside code, `@name` notifies that person and `/word` becomes a command to tap. */
const MENTION_OR_COMMAND = /(?<!\w)@\w+|(?<![\w:/])\/\w[\w/.@-]*/g;

export interface Drawing {
  html: string;
  settings: {
    parse_mode: 'HTML';
    link_preview_options: { is_disabled: true };
    reply_markup: InlineKeyboardMarkup;
  };
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function escapeMentions(text: string): string {
  return escape(text).replace(MENTION_OR_COMMAND, '<code>$&</code>');
}

function drawButton(button: ChatButton): InlineKeyboardButton {
  const text = shorten(button.label, 64);
  return 'url' in button ? { text, url: button.url } : { text, callback_data: button.id };
}

export function draw({ title, text, code, fields, buttons }: ChatMessage): Drawing {
  const lines = [
    title && `<b>${escapeMentions(title)}</b>`,
    escapeMentions(text),
    code && `<pre>${escape(code)}</pre>`,
    ...fields.map(({ label, value }) => `<b>${escapeMentions(label)}:</b> ${escapeMentions(value)}`),
  ];
  const inline_keyboard = Array.from({ length: Math.ceil(buttons.length / BUTTONS_IN_A_ROW) }, (_, row) =>
    buttons.slice(row * BUTTONS_IN_A_ROW, (row + 1) * BUTTONS_IN_A_ROW).map(drawButton),
  );
  return {
    html: lines.filter(Boolean).join('\n'),
    settings: {
      parse_mode: 'HTML',
      link_preview_options: { is_disabled: true },
      reply_markup: { inline_keyboard },
    },
  };
}
