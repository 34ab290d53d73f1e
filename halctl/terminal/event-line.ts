import { toneOf } from '../../protocol/cards.js';
import stringWidth from 'string-width';
import { eventRow } from '../../protocol/commands/index.js';
import type { Event } from '../../protocol/records.js';
import { GAP } from './table.js';
import { cut, padding, paint, safeLine, type Screen } from './text.js';

/** Lines that are still to come cannot be measured, so a live log's columns have their usual widths. */
const COLUMN_WIDTHS = [19, 10, 18];
const LEAST_DETAIL_WIDTH = 20;

export function drawEventLine(event: Event, screen: Screen): string {
  const cells = eventRow(event);
  const detail = safeLine(cells.pop() ?? '');

  const start = cells
    .map((cell, index) => {
      const text = safeLine(cell);
      return paint(text, toneOf(cell), screen) + padding(text, COLUMN_WIDTHS[index] ?? 0) + GAP;
    })
    .join('');
  return (start + cut(detail, Math.max(LEAST_DETAIL_WIDTH, screen.width - stringWidth(start)))).trimEnd();
}
