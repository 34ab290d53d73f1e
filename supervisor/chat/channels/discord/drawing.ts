import type { APIActionRowComponent, APIButtonComponent, APIEmbed } from 'discord.js';
import type { Tone } from '../../../../protocol/cards.js';
import { shorten } from '../../../../protocol/text.js';
import type { ChatButton, ChatMessage } from '../port.js';

const COLOURS: Record<Tone, number> = { good: 0x2da44e, attention: 0xd4a72c, bad: 0xcf222e, muted: 0x6e7781 };
const STYLES = { primary: 1, plain: 2, danger: 4, link: 5 } as const;
const [ROW, BUTTON] = [1, 2] as const;
const BUTTONS_IN_A_ROW = 5;

export interface Drawing {
  embeds: APIEmbed[];
  components: APIActionRowComponent<APIButtonComponent>[];
}

/** At most doubles the length. discord.js's own escaping misses mentions, links and headings. */
export function escape(text: string): string {
  return text
    .replace(/[\\*_~`|<>[\]#]/g, '\\$&')
    .replace(/^(\s*\d*)([-.]) /gm, '$1\\$2 ')
    .replace(/@(?=everyone|here)/g, '@\u200b');
}

function fenced(code: string): string {
  return code.trim() === '' ? '' : `\`\`\`\n${code.replace(/`(?=`)/g, '`\u200b')}\n\`\`\``;
}

function drawButton(button: ChatButton): APIButtonComponent {
  const label = shorten(button.label, 80);
  if ('url' in button) return { type: BUTTON, style: STYLES.link, label, url: button.url };
  return { type: BUTTON, style: STYLES[button.style ?? 'plain'], label, custom_id: button.id };
}

export function draw({ title, tone, text, code, fields, buttons }: ChatMessage): Drawing {
  const embed: APIEmbed = {
    title: escape(title) || undefined,
    description: [escape(text), fenced(code)].filter(Boolean).join('\n') || undefined,
    color: tone && COLOURS[tone],
    fields: fields.map(({ label, value }) => ({
      name: escape(label),
      value: escape(value),
      inline: value.length < 30,
    })),
  };
  const components = Array.from({ length: Math.ceil(buttons.length / BUTTONS_IN_A_ROW) }, (_, row) => ({
    type: ROW,
    components: buttons.slice(row * BUTTONS_IN_A_ROW, (row + 1) * BUTTONS_IN_A_ROW).map(drawButton),
  }));
  return { embeds: [embed], components };
}
