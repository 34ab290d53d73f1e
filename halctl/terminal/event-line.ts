import { toneOf } from '../../protocol/cards.js';
import stringWidth from 'string-width';
import { eventRow } from '../../protocol/commands/index.js';
import type { Event } from '../../protocol/records/index.js';
import { GAP } from './table.js';
import { truncate, padding, applyStyle, sanitizeLine, type Screen } from './text.js';

/** Fixed widths, because a live log cannot measure the lines that are still to come. */
const COLUMN_WIDTHS = [19, 10, 18];
const MIN_DETAIL_WIDTH = 20;

export function drawEventLine(event: Event, screen: Screen): string {
  const cells = eventRow(event);
  const detail = sanitizeLine(cells.pop() ?? '');

  const start = cells
    .map((cell, index) => {
      const text = sanitizeLine(cell);
      return applyStyle(text, toneOf(cell), screen) + padding(text, COLUMN_WIDTHS[index] ?? 0) + GAP;
    })
    .join('');
  return (start + truncate(detail, Math.max(MIN_DETAIL_WIDTH, screen.width - stringWidth(start)))).trimEnd();
}
