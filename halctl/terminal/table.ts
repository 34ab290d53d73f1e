import stringWidth from 'string-width';
import { type Cell, type Column, type Table, toneOf } from '../../protocol/cards.js';
import { truncate, padding, applyStyle, sanitizeLine, type Screen } from './text.js';

export const GAP = '  ';

/** Optional columns are dropped before a wide one shrinks below this. */
const READABLE_WIDTH = 20;
const MIN_WIDTH = 6;

interface SizedColumn extends Column {
  index: number;
  width: number;
}

export function drawTable(table: Table, screen: Screen): string[] {
  const columns = fitToWidth(measure(table), screen.width);
  const drawRow = (cells: Cell[]): string =>
    columns
      .map(({ index, width }) => drawPadded(cells[index] ?? '', width, screen))
      .join(GAP)
      .trimEnd();

  const titles = drawRow(table.columns.map(({ title }) => title));
  return [applyStyle(titles, 'heading', screen), ...table.rows.map(drawRow)];
}

function drawPadded(cell: Cell, width: number, screen: Screen): string {
  const text = truncate(sanitizeLine(cell), width);
  return applyStyle(text, toneOf(cell), screen) + padding(text, width);
}

function measure({ columns, rows }: Table): SizedColumn[] {
  return columns.map((column, index) => {
    const cells = [column.title, ...rows.map((row) => row[index] ?? '')];
    return { ...column, index, width: Math.max(...cells.map((cell) => stringWidth(sanitizeLine(cell)))) };
  });
}

/** Drops optional columns first, then shrinks the wide ones, then any. */
function fitToWidth(columns: SizedColumn[], available: number): SizedColumn[] {
  const kept = dropOptional(columns, available);

  while (totalWidth(kept) > available) {
    const shrinkable = kept.filter(({ width }) => width > MIN_WIDTH);
    const column = widest(shrinkable.filter(isWide)) ?? widest(shrinkable);
    if (!column) break;
    column.width--;
  }
  return kept;
}

function dropOptional(columns: SizedColumn[], available: number): SizedColumn[] {
  const readable = columns.map((column) =>
    isWide(column) ? { ...column, width: Math.min(column.width, READABLE_WIDTH) } : column,
  );
  const droppable = widest(columns.filter((column) => column.fit === 'optional'));
  if (!droppable || totalWidth(readable) <= available) return columns;

  const others = columns.filter((column) => column !== droppable);
  return dropOptional(others, available);
}

function isWide(column: Column): boolean {
  return column.fit === 'wide';
}

function widest(columns: SizedColumn[]): SizedColumn | undefined {
  return columns.toSorted((a, b) => b.width - a.width)[0];
}

function totalWidth(columns: SizedColumn[]): number {
  return columns.reduce((sum, { width }) => sum + width, GAP.length * (columns.length - 1));
}
