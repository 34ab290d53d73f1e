import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { type Cell, textOf, type Tone, toneOf } from '../../protocol/cards.js';
import { replaceControlCharacters } from '../../protocol/text.js';

/** What a stream can show. A pipe has no colour, and its width is infinite. */
export interface Screen {
  width: number;
  colour: boolean;
}

export type Style = Tone | 'heading';

const STYLE_CODES: Record<Style, number> = { heading: 1, muted: 2, bad: 31, good: 32, attention: 33 };

const graphemes = new Intl.Segmenter();

export function applyStyle(text: string, style: Style | undefined, { colour }: Screen): string {
  return colour && style && text ? `\u001b[${STYLE_CODES[style]}m${text}\u001b[0m` : text;
}

/** Removes escape sequences, and shows control characters as U+FFFD: they could move the cursor, set a colour or reorder a line. */
export function sanitizeText(cell: Cell): string {
  return replaceControlCharacters(stripVTControlCharacters(textOf(cell)))
    .replaceAll('\r\n', '\n')
    .replaceAll('\t', ' ');
}

export function sanitizeLine(cell: Cell): string {
  return sanitizeText(cell).replace(/\n+/g, ' ');
}

export function drawCell(cell: Cell, screen: Screen): string {
  return applyStyle(sanitizeText(cell), toneOf(cell), screen);
}

/** `width` counts terminal columns, not characters: a Hangul syllable takes two. */
export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;

  let kept = '';
  let used = 0;
  for (const { segment } of graphemes.segment(text)) {
    used += stringWidth(segment);
    if (used >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

export function padding(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - stringWidth(text)));
}
