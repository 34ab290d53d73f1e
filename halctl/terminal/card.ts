import stringWidth from 'string-width';
import { shellLine } from '../../platform/shell.js';
import type { Button, Card } from '../../protocol/cards.js';
import { replaceControlCharacters } from '../../protocol/text.js';
import { flagNameOf } from '../../protocol/arguments/parameters.js';
import { drawTable, GAP } from './table.js';
import { drawCell, padding, applyStyle, sanitizeLine, type Screen } from './text.js';

type Field = NonNullable<Card['fields']>[number];

export function drawCard(card: Card, screen: Screen): string {
  const { title, notes = [], fields = [], tables = [], preformatted, buttons = [], link } = card;
  const blocks = [
    [...drawTitle(title, screen), ...notes.map((note) => drawCell(note, screen))],
    drawFields([...fields, ...(link ? [{ label: link.label, value: link.url }] : [])], screen),
    ...tables.map((table) => [...drawTitle(table.title, screen), ...drawTable(table, screen)]),
    preformatted ? [replaceControlCharacters(preformatted).replace(/\n$/, '')] : [],
    drawFields(buttons.filter(({ only }) => only !== 'chat').map(buttonToField), screen),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function drawTitle(title: string | undefined, screen: Screen): string[] {
  return title === undefined ? [] : [applyStyle(sanitizeLine(title), 'heading', screen)];
}

/** Values are never truncated, because people copy addresses and commands from them. */
function drawFields(fields: Field[], screen: Screen): string[] {
  const width = Math.max(0, ...fields.map(({ label }) => stringWidth(sanitizeLine(label))));

  return fields.map(({ label, value }) => {
    const name = sanitizeLine(label);
    const text = drawCell(value, screen).replaceAll('\n', `\n${' '.repeat(width)}${GAP}`);
    return applyStyle(name, 'muted', screen) + padding(name, width) + GAP + text;
  });
}

function buttonToField({ label, command, args, flags = {} }: Button): Field {
  const flagWords = Object.entries(flags).flatMap(([key, value]) => [`--${flagNameOf(key)}`, value]);
  const separator = args.some((word) => word.startsWith('-')) ? ['--'] : [];
  return { label, value: shellLine(['halctl', ...command.split(' '), ...flagWords, ...separator, ...args]) };
}
