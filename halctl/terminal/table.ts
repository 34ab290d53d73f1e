import stringWidth from 'string-width';
import { type Cell, type Column, type Table, toneOf } from '../../protocol/cards.js';
import { cut, padding, paint, safeLine, type Screen } from './text.js';

export const GAP = '  ';

/** An optional column is left out before a wide one is cut to less than this. */
const READABLE_WIDTH = 20;
const LEAST_WIDTH = 6;

interface SizedColumn extends Column {
  index: number;
  width: number;
}

export function drawTable(table: Table, screen: Screen): string[] {
  const columns = fit(measure(table), screen.width);
  const drawRow = (cells: Cell[]): string =>
    columns
      .map(({ index, width }) => drawPadded(cells[index] ?? '', width, screen))
      .join(GAP)
      .trimEnd();

  const titles = drawRow(table.columns.map(({ title }) => title));
  return [paint(titles, 'heading', screen), ...table.rows.map(drawRow)];
}

function drawPadded(cell: Cell, width: number, screen: Screen): string {
  const text = cut(safeLine(cell), width);
  return paint(text, toneOf(cell), screen) + padding(text, width);
}

function measure({ columns, rows }: Table): SizedColumn[] {
  return columns.map((column, index) => {
    const cells = [column.title, ...rows.map((row) => row[index] ?? '')];
    return { ...column, index, width: Math.max(...cells.map((cell) => stringWidth(safeLine(cell)))) };
  });
}

/** Gives up what matters least first: optional columns, then the ends of wide ones, then of any. */
function fit(columns: SizedColumn[], available: number): SizedColumn[] {
  const kept = dropOptional(columns, available);

  while (totalWidth(kept) > available) {
    const roomy = kept.filter(({ width }) => width > LEAST_WIDTH);
    const column = widest(roomy.filter(isWide)) ?? widest(roomy);
    if (!column) break;
    column.width--;
  }
  return kept;
}

function dropOptional(columns: SizedColumn[], available: number): SizedColumn[] {
  const readable = columns.map((column) =>
    isWide(column) ? { ...column, width: Math.min(column.width, READABLE_WIDTH) } : column,
  );
  const spare = widest(columns.filter((column) => column.fit === 'optional'));
  if (!spare || totalWidth(readable) <= available) return columns;

  const others = columns.filter((column) => column !== spare);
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
