import { type Card, type Cell, type Table, textOf, type Tone, toneOf } from '../../../protocol/cards.js';
import { UNKNOWN } from '../../../protocol/format.js';
import { oneLine, replaceControlCharacters } from '../../../protocol/text.js';
import type { ChatMessage } from '../channels/port.js';

/** Escaped for Discord it can double, and has to stay within an embed's 4,096 characters. Slack and Telegram take more. */
export const PAGE_CHARACTERS = 1900;

const MOST_FIELDS = 12;
const LONGEST_FIELD = 500;
const LONGEST_TITLE = 120;
const LONGEST_CELL = 200;

const ICONS: Record<Tone, string> = { good: '🟢 ', attention: '🟡 ', bad: '🔴 ', muted: '' };

export type Page = Omit<ChatMessage, 'buttons'>;

type Field = Page['fields'][number];

/** Without what could reorder a line or hide part of it. */
function visible(text: string): string {
  return replaceControlCharacters(text.replaceAll('\r\n', '\n'));
}

function marked(text: string, tone: Tone | undefined): string {
  return (tone ? ICONS[tone] : '') + visible(text);
}

function show(cell: Cell): string {
  return marked(textOf(cell), toneOf(cell));
}

/** A phone has no room for columns, so each row is a line that wraps. */
function linesOf({ title, columns, rows }: Table): string[] {
  const join = (cells: Cell[]): string =>
    cells.map((cell) => oneLine(show(cell), LONGEST_CELL) || UNKNOWN).join(' · ');
  return [
    '',
    ...(title === undefined ? [] : [visible(title)]),
    join(columns.map((column) => column.title)),
    ...rows.map(join),
  ];
}

function areNeat(fields: Field[]): boolean {
  const isNeat = ({ label, value }: Field): boolean =>
    /\S/.test(label) && label.length <= LONGEST_TITLE && /\S/.test(value) && value.length <= LONGEST_FIELD;
  return fields.length <= MOST_FIELDS && fields.every(isNeat) && sizeOf(fields) <= PAGE_CHARACTERS / 2;
}

function sizeOf(fields: Field[]): number {
  return fields.reduce((sum, { label, value }) => sum + label.length + value.length + 3, 0);
}

/** Fills one page after another. Only a line that is longer than a page is split. */
class Filler {
  readonly pages: { text: string[]; code: string[] }[] = [{ text: [], code: [] }];

  constructor(private room: number) {}

  add(part: 'text' | 'code', lines: string[]): void {
    for (const line of lines.flatMap((each) => each.split('\n'))) {
      let rest = line;
      do {
        if (rest.length >= this.room && (rest.length < PAGE_CHARACTERS || this.room < 3)) this.turn();
        const piece =
          rest.length < this.room ? rest : rest.slice(0, this.room - 1).replace(/[\ud800-\udbff]$/, '');
        this.pages.at(-1)?.[part].push(piece);
        this.room -= piece.length + 1;
        rest = rest.slice(piece.length);
      } while (rest !== '');
    }
  }

  private turn(): void {
    this.pages.push({ text: [], code: [] });
    this.room = PAGE_CHARACTERS;
  }
}

/** There is always at least one, and none is empty. */
export function pagesOf(card: Card, tone?: Tone): Page[] {
  const { notes = [], tables = [], preformatted = '' } = card;
  const given = (card.fields ?? []).map(({ label, value }) => ({
    label: visible(label),
    value: show(value),
  }));
  const fields = tables.length === 0 && areNeat(given) ? given : [];

  const filler = new Filler(PAGE_CHARACTERS - sizeOf(fields));
  filler.add('text', notes.map(show));
  if (fields !== given)
    filler.add(
      'text',
      given.map(({ label, value }) => (label === '' ? value : `${label}: ${value}`)),
    );
  filler.add('text', tables.flatMap(linesOf));
  if (preformatted !== '') filler.add('code', [visible(preformatted).trimEnd()]);

  const title = oneLine(marked(card.title ?? '', card.title ? tone : undefined), LONGEST_TITLE);
  const pages = filler.pages
    .map(({ text, code }, index) => ({
      title,
      tone,
      text: text.join('\n').trim(),
      code: code.join('\n').trimEnd(),
      fields: index === 0 ? fields : [],
    }))
    .filter((page) => page.text !== '' || page.code !== '' || page.fields.length > 0);
  return pages.length > 0
    ? pages
    : [{ title, tone, text: title === '' ? 'Nothing to show.' : '', code: '', fields: [] }];
}
