import { type Card, type Cell, type Table, textOf, type Tone, toneOf } from '../../../protocol/cards.js';
import { UNKNOWN } from '../../../protocol/format.js';
import { oneLine, replaceControlCharacters } from '../../../protocol/text.js';
import type { ChatMessage } from '../channels/port.js';

/** Escaping can double a page, and a Discord embed holds 4,096 characters. Slack and Telegram take more. */
export const PAGE_CHARACTERS = 1900;

const MOST_FIELDS = 12;
const LONGEST_FIELD = 500;
const LONGEST_TITLE = 120;
const LONGEST_CELL = 200;

const ICONS: Record<Tone, string> = { good: '🟢 ', attention: '🟡 ', bad: '🔴 ', muted: '' };

export type Page = Omit<ChatMessage, 'buttons'>;

type Field = Page['fields'][number];

/** Replaces the characters that could reorder a line or hide part of it. */
function sanitize(text: string): string {
  return replaceControlCharacters(text.replaceAll('\r\n', '\n'));
}

function withIcon(text: string, tone: Tone | undefined): string {
  return (tone ? ICONS[tone] : '') + sanitize(text);
}

function show(cell: Cell): string {
  return withIcon(textOf(cell), toneOf(cell));
}

/** A phone has no room for columns, so each row is a line that wraps. */
function linesOf({ title, columns, rows }: Table): string[] {
  const join = (cells: Cell[]): string =>
    cells.map((cell) => oneLine(show(cell), LONGEST_CELL) || UNKNOWN).join(' · ');
  return [
    '',
    ...(title === undefined ? [] : [sanitize(title)]),
    join(columns.map((column) => column.title)),
    ...rows.map(join),
  ];
}

function fitAsFields(fields: Field[]): boolean {
  const fits = ({ label, value }: Field): boolean =>
    /\S/.test(label) && label.length <= LONGEST_TITLE && /\S/.test(value) && value.length <= LONGEST_FIELD;
  return fields.length <= MOST_FIELDS && fields.every(fits) && sizeOf(fields) <= PAGE_CHARACTERS / 2;
}

function sizeOf(fields: Field[]): number {
  return fields.reduce((sum, { label, value }) => sum + label.length + value.length + 3, 0);
}

/** Fills one page after another. Only a line that is longer than a page is split. */
class Paginator {
  readonly pages: { text: string[]; code: string[] }[] = [{ text: [], code: [] }];

  constructor(private room: number) {}

  add(part: 'text' | 'code', lines: string[]): void {
    for (const line of lines.flatMap((each) => each.split('\n'))) {
      let rest = line;
      do {
        if (rest.length >= this.room && (rest.length < PAGE_CHARACTERS || this.room < 3)) this.startPage();
        const piece =
          rest.length < this.room ? rest : rest.slice(0, this.room - 1).replace(/[\ud800-\udbff]$/, '');
        this.pages.at(-1)?.[part].push(piece);
        this.room -= piece.length + 1;
        rest = rest.slice(piece.length);
      } while (rest !== '');
    }
  }

  private startPage(): void {
    this.pages.push({ text: [], code: [] });
    this.room = PAGE_CHARACTERS;
  }
}

/** Gives at least one page, and no empty one. */
export function pagesOf(card: Card, tone?: Tone): Page[] {
  const { notes = [], tables = [], preformatted = '' } = card;
  const given = (card.fields ?? []).map(({ label, value }) => ({
    label: sanitize(label),
    value: show(value),
  }));
  const fields = tables.length === 0 && fitAsFields(given) ? given : [];

  const paginator = new Paginator(PAGE_CHARACTERS - sizeOf(fields));
  paginator.add('text', notes.map(show));
  if (fields !== given)
    paginator.add(
      'text',
      given.map(({ label, value }) => (label === '' ? value : `${label}: ${value}`)),
    );
  paginator.add('text', tables.flatMap(linesOf));
  if (preformatted !== '') paginator.add('code', [sanitize(preformatted).trimEnd()]);

  const title = oneLine(withIcon(card.title ?? '', card.title ? tone : undefined), LONGEST_TITLE);
  const pages = paginator.pages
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
