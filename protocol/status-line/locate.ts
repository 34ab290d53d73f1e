import { IN_PROGRESS, parseStatusValue, type Status, tidyReason } from './meaning.js';
import { BULLET, HEADING, type ProseLine, proseLines, RULE } from './prose.js';

/** What may precede the label: heading marks, bullets, `>`, emphasis and emoji. A backtick marks an example. */
const PREFIX = String.raw`^(?:\d{1,3}[.)] )?[^\p{L}\p{N}\x60~"'|<(\[]{0,60}`;
const NAME = '(?:(?:current|overall|final|project|task) )?status|(?:(?:현재|진행|작업) ?)?상태';
const EMPHASIS = '[*_]{0,3}';

const LABEL = new RegExp(
  String.raw`${PREFIX}(?:${NAME})${EMPHASIS}(?:\s{0,8}[:：]${EMPHASIS}|\s{1,8}[-–—=](?=\s)|[\s#]*$)`,
  'iu',
);
const TABLE_ROW = new RegExp(String.raw`^\|[\s*_]{0,40}(?:${NAME})[\s*_:]{0,40}\|(?=[^|]*\|\s*$)`, 'iu');
const REASON_LABEL = new RegExp(String.raw`${PREFIX}(?:reason|blocker|이유|사유)${EMPHASIS}\s?[:：]`, 'iu');

export interface StatusLine extends Status {
  /** Where the value starts and ends in the file. */
  start: number;
  end: number;
  /** The emphasis that opened before the value and has to close after it, as in `**Status: done**`. */
  closing: string;
}

/** Finds the file's first status line. Later ones describe milestones or tasks, not the whole file. */
export function findStatusLine(text: string): StatusLine | undefined {
  let section: 'elsewhere' | 'under_label' | 'in_status_section' = 'elsewhere';

  for (const [line, next] of withNext(proseLines(text))) {
    if (RULE.test(line.text)) continue;

    const label = line.nested ? undefined : labelOf(line, next);
    if (label !== undefined) {
      if (valueOf(line, label) !== '') return toStatusLine(line, label, next);
      section = 'under_label';
    } else if (section === 'under_label' && isStatusValue(line, next)) {
      return toStatusLine(line, /^[\s>#]*(?:[-*+] )?/.exec(line.text)?.[0] ?? '', next);
    } else if (section !== 'elsewhere') {
      // The status section has only prose, and a status line in a later section is not the file's own.
      if (HEADING.test(line.text)) return undefined;
      section = 'in_status_section';
    }
  }
  return undefined;
}

export function hasStatusLabel({ text }: ProseLine): boolean {
  return LABEL.test(text) || TABLE_ROW.test(text);
}

function* withNext(lines: Iterable<ProseLine>): Generator<[ProseLine, ProseLine | undefined]> {
  let previous: ProseLine | undefined;
  for (const line of lines) {
    if (previous) yield [previous, line];
    previous = line;
  }
  if (previous) yield [previous, undefined];
}

function labelOf(line: ProseLine, next: ProseLine | undefined): string | undefined {
  const isTableHeader = next !== undefined && RULE.test(next.text) && next.text.includes('|');
  return (LABEL.exec(line.text) ?? (isTableHeader ? null : TABLE_ROW.exec(line.text)))?.[0];
}

/** Whether the line under a bare "Status" is its value, and not the start of a list or a breakdown. */
function isStatusValue(line: ProseLine, next: ProseLine | undefined): boolean {
  const status = parseStatusValue(line.text)?.status;
  if (status === undefined) return false;
  if (line.inFrontMatter) return line.nested;

  const namesWhatIsDone = status === 'done' && /[:：]/.test(line.text);
  const mayOpenList = /^[^:]*:[\s*_]*$/.test(line.text) || BULLET.test(line.text) || HEADING.test(line.text);
  const listFollows = next !== undefined && BULLET.test(next.text) && !REASON_LABEL.test(next.text);
  return !namesWhatIsDone && !(mayOpenList && listFollows);
}

function valueOf({ text }: ProseLine, label: string): string {
  const rest = text.slice(label.length).trim();
  return label.startsWith('|') ? rest.slice(0, -1).trimEnd() : rest;
}

function toStatusLine(line: ProseLine, label: string, next: ProseLine | undefined): StatusLine {
  const value = valueOf(line, label);
  const start = line.start + line.text.indexOf(value, label.length);
  const closing = ['**', '__'].find((marks) => label.split(marks).length % 2 === 0) ?? '';

  const { status, reason } = parseStatusValue(value) ?? IN_PROGRESS;
  const fullReason = status === 'blocked' && reason === '' ? reasonOn(next) : reason;
  return { status, reason: fullReason, start, end: start + value.length, closing };
}

function reasonOn(line: ProseLine | undefined): string {
  return line && REASON_LABEL.test(line.text) ? tidyReason(line.text.replace(REASON_LABEL, '')) : '';
}
