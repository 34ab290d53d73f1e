import type { types } from '@slack/bolt';
import { shorten } from '../../../../protocol/text.js';
import type { ChatButton, ChatMessage } from '../port.js';

/** How the action id of each button that Hal acts on begins. */
export const PRESS = 'press:';

export interface Drawing {
  /** For notifications, where blocks are not shown. */
  text: string;
  blocks: types.KnownBlock[];
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** What a person typed, from the form in which Slack hands it over. */
export function unescape(text: string): string {
  return text
    .replace(/<((?:https?|mailto):[^|>]*)(?:\|([^>]*))?>/g, (_link, url: string, label?: string) =>
      label === undefined ? url : url.endsWith(label) ? label : `${label} (${url})`,
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function plain(text: string): types.RichTextText[] {
  return text === '' ? [] : [{ type: 'text', text }];
}

function bold(text: string): types.RichTextText[] {
  return plain(text).map((element) => ({ ...element, style: { bold: true } }));
}

/** Slack refuses a whole message in which two buttons have one action id. */
function drawButton(button: ChatButton, index: number): types.Button {
  const text = { type: 'plain_text', text: shorten(escape(button.label), 75), emoji: false } as const;
  if ('url' in button) return { type: 'button', text, action_id: `link:${index}`, url: button.url };
  return { type: 'button', text, action_id: PRESS + button.id, style: button.style };
}

/** Rich text has no markup to escape: mrkdwn has no way to escape `*`, `_` and `~`. */
export function draw({ title, text, code, fields, buttons }: ChatMessage): Drawing {
  const parts: types.RichTextBlock['elements'] = [
    { type: 'rich_text_section', elements: bold(title) },
    { type: 'rich_text_section', elements: plain(text) },
    { type: 'rich_text_preformatted', elements: plain(code) },
    ...fields.map(({ label, value }) => ({
      type: 'rich_text_section' as const,
      elements: [...bold(`${label}: `), ...plain(value)],
    })),
  ];
  const actions =
    buttons.length === 0 ? [] : [{ type: 'actions' as const, elements: buttons.map(drawButton) }];
  return {
    text: escape(shorten([title, text].filter(Boolean).join('\n') || 'Hal-o-swarm', 300)),
    blocks: [
      { type: 'rich_text', elements: parts.filter(({ elements }) => elements.length > 0) },
      ...actions,
    ],
  };
}
