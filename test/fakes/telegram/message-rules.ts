// The Bot API's limits on a message's text, keyboard and link preview.
import { lengthOf, parsed } from '../server.js';
import { badRequest } from './errors.js';
import { MarkupError, parseMarkup } from './markup.js';

const PREVIEW_FIELDS = {
  is_disabled: 'boolean',
  url: 'string',
  prefer_small_media: 'boolean',
  prefer_large_media: 'boolean',
  show_above_text: 'boolean',
};

/** Telegram opens HTTP and tg:// links only, and refuses a host with no dot, such as localhost. */
function checkButtonUrl(url: string) {
  const link = URL.canParse(url) ? new URL(url) : undefined;
  if (link?.protocol === 'tg:') return;
  if (link && /^https?:$/.test(link.protocol) && /[.:]/.test(link.hostname)) return;
  throw badRequest(`inline keyboard button URL '${url}' is invalid: Wrong HTTP URL`);
}

function linkPreviewOf(body) {
  const options = parsed(body.link_preview_options) ?? undefined;
  if (options === undefined) return undefined;
  const fits = ([name, value]) => typeof value === PREVIEW_FIELDS[name];
  if (typeof options !== 'object' || !Object.entries(options).every(fits)) {
    throw badRequest("can't parse link preview options");
  }
  return options;
}

/** Returns the inline keyboard, the only kind of markup a message keeps. */
export function keyboardOf(body) {
  const markup = parsed(body.reply_markup);
  const buttons = markup?.inline_keyboard?.flat() ?? [];
  for (const { text, callback_data: data, ...actions } of buttons) {
    if (!text || (!data && Object.keys(actions).length === 0))
      throw badRequest('text buttons are unallowed in the inline keyboard');
    if (data && Buffer.byteLength(data) > 64) throw badRequest('BUTTON_DATA_INVALID');
    if (data && actions.url !== undefined) throw badRequest('a button takes either url or callback_data');
    if (actions.url !== undefined) checkButtonUrl(actions.url);
  }
  return buttons.length > 0 ? markup : undefined;
}

export function contentOf(body) {
  const source = String(body.text ?? '');
  let markup;
  try {
    markup = parseMarkup(source, body.parse_mode);
  } catch (error) {
    throw error instanceof MarkupError ? badRequest(`can't parse entities: ${error.message}`) : error;
  }
  const text = markup.text.trim();
  if (!text) throw badRequest('message text is empty');
  if (lengthOf(text) > 4096) throw badRequest('message is too long');
  const pings = markup.prose.match(/(?<!\w)@\w{4,32}/g) ?? [];
  return {
    text,
    source,
    parse_mode: body.parse_mode,
    pings,
    reply_markup: keyboardOf(body),
    link_preview_options: linkPreviewOf(body),
  };
}
