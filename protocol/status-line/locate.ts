import { IN_PROGRESS, parseStatusValue, type Status, tidyReason } from './meaning.js';
import { BULLET, type ProseLine } from './prose.js';

/** What may precede the label: heading marks, bullets, `>`, emphasis and emoji. A backtick marks an example. */
const PREFIX = String.raw`^(?:\d{1,3}[.)] )?[^\p{L}\p{N}\x60~"'|<(\[]{0,60}`;
const NAME = '(?:(?:current|overall|final|project|task) )?status|(?:(?:현재|진행|작업) ?)?상태';
const EMPHASIS = '[*_]{0,3}';

export const STATUS_LABEL = new RegExp(
  String.raw`${PREFIX}(?:${NAME})${EMPHASIS}(?:\s{0,8}[:：]${EMPHASIS}|\s{1,8}[-–—=](?=\s)|[\s#]*$)`,
  'iu',
);
const STATUS_CELL = new RegExp(String.raw`^[\s*_]*(?:${NAME})[\s*_:]*$`, 'iu');
/** Any other column, such as "Task", may name something else that the status belongs to. */
const NEUTRAL_COLUMN = /^[\s*_]*(?:date|(?:last )?updated|owner|author|날짜|담당자?)[\s*_:]*$/i;
const REASON_LABEL = new RegExp(String.raw`${PREFIX}(?:reason|blocker|이유|사유)${EMPHASIS}\s?[:：]`, 'iu');

type Span = Pick<ProseLine, 'start' | 'text'>;

export interface StatusLine extends Status {
  /** Where the value starts and ends in the file. */
  start: number;
  end: number;
  /** The emphasis that opened before the value and has to close after it, as in `**Status: done**`. */
  closing: string;
}

/** Finds the file's own status. A table of one row may be a log or a milestone's, so it counts only if it stands alone. */
export function findStatusLine(lines: ProseLine[]): StatusLine | undefined {
  const { labelled, columnCells } = scan(lines);
  const [cell, another] = columnCells;
  if (!cell?.text.trim()) return labelled;
  const table = toStatusLine(cell, '', undefined);
  if (!labelled) return another ? undefined : table;

  // A `done` in a later section may be a milestone's, and does not outweigh a table that says otherwise.
  const isInLaterSection = lines.some(
    ({ kind, start, text }) =>
      kind === 'heading' && start > cell.start && start < labelled.start && !STATUS_LABEL.test(text),
  );
  return isInLaterSection && labelled.status === 'done' && table.status !== 'done' ? table : labelled;
}

/** Reads up to the first labelled status. Later ones describe milestones or tasks, not the whole file. */
function scan(lines: ProseLine[]): { labelled?: StatusLine; columnCells: Span[] } {
  let section: 'elsewhere' | 'under_label' | 'in_status_section' = 'elsewhere';
  const columnCells: Span[] = [];

  for (const [index, line] of lines.entries()) {
    const next = lines[index + 1];
    const cell = line.nested ? undefined : statusCellOf(line, next, lines[index + 2]);
    if (cell && next && cell.start >= next.start) columnCells.push(cell);
    else if (cell?.text.trim()) return { labelled: toStatusLine(cell, '', next), columnCells };

    const label = line.nested ? undefined : STATUS_LABEL.exec(line.text)?.[0];
    if (label !== undefined) {
      if (line.text.slice(label.length).trim() !== '')
        return { labelled: toStatusLine(line, label, next), columnCells };
      section = 'under_label';
    } else if (section === 'under_label' && isStatusValue(line, next)) {
      const marks = /^[\s>#]*(?:[-*+] )?/.exec(line.text)?.[0] ?? '';
      return { labelled: toStatusLine(line, marks, next), columnCells };
    } else if (section !== 'elsewhere') {
      // The status section has only prose, and a status line in a later section is not the file's own.
      if (line.kind === 'heading') break;
      section = 'in_status_section';
    }
  }
  return { columnCells };
}

/** The cell beside "Status" in a row of two, or below it in a table of one row. */
function statusCellOf(line: ProseLine, next?: ProseLine, afterNext?: ProseLine): Span | undefined {
  const cells = cellsOf(line);
  const column = cells.findIndex(({ text }) => STATUS_CELL.test(text));
  if (line.kind !== 'table_header' || next?.kind !== 'table_row') {
    const value = column === 0 && cells.length === 2 ? cells[1] : undefined;
    return line.kind !== 'table_header' || parseStatusValue(value?.text ?? '') ? value : undefined;
  }
  const isOwn = cells.every(({ text }, index) => index === column || NEUTRAL_COLUMN.test(text));
  return isOwn && afterNext?.kind !== 'table_row' ? cellsOf(next)[column] : undefined;
}

/** A row that stands alone is no table for Markdown, but is meant as one. */
function cellsOf({ start, text, kind }: ProseLine): Span[] {
  if (!kind.startsWith('table') && !text.startsWith('|')) return [];
  const cells = text.trimEnd().matchAll(/(?<=\||^(?![\s>]*\|))[^|]+/g);
  return Array.from(cells, (cell) => ({ start: start + cell.index, text: cell[0] }));
}

/** Whether the line under a bare "Status" is its value, and not the start of a list, a table or a breakdown. */
function isStatusValue(line: ProseLine, next: ProseLine | undefined): boolean {
  const status = parseStatusValue(line.text)?.status;
  if (status === undefined || line.kind === 'table_header') return false;
  if (line.kind === 'front_matter') return line.nested;

  const namesWhatIsDone = status === 'done' && /[:：]/.test(line.text);
  const mayOpenList = /^[^:]*:[\s*_]*$/.test(line.text) || BULLET.test(line.text) || line.kind === 'heading';
  const listFollows = next !== undefined && BULLET.test(next.text) && !REASON_LABEL.test(next.text);
  return !namesWhatIsDone && !(mayOpenList && listFollows);
}

function toStatusLine(span: Span, label: string, next: ProseLine | undefined): StatusLine {
  const value = span.text.slice(label.length).trim();
  const start = span.start + span.text.indexOf(value, label.length);
  const closing = ['**', '__'].find((marks) => label.split(marks).length % 2 === 0) ?? '';

  const { status, reason } = parseStatusValue(value) ?? IN_PROGRESS;
  const fullReason = status === 'blocked' && reason === '' ? reasonOn(next) : reason;
  return { status, reason: fullReason, start, end: start + value.length, closing };
}

function reasonOn(line: ProseLine | undefined): string {
  return line && REASON_LABEL.test(line.text) ? tidyReason(line.text.replace(REASON_LABEL, '')) : '';
}
