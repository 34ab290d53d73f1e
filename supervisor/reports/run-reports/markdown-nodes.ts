// The parts of a Markdown document. Text given to them stays text.
import type { Code, Heading, InlineCode, List, Paragraph, PhrasingContent, Table, TableRow } from 'mdast';
import { replaceControlCharacters } from '../../../protocol/text.js';

export type Phrase = string | InlineCode;

/** In a pull request these would notify a person, or link to an issue and may close it. No escape prevents that, but code does. */
const REFERENCE = /([\w.+-]*@[\w./-]+|(?:[\w.-]+\/[\w.-]+)?#\d+|GH-\d+|(?:https?:\/\/|www\.)\S+)/i;

function flatten(text: string): string {
  return replaceControlCharacters(text).replace(/\s+/g, ' ');
}

export function code(text: string): InlineCode {
  return { type: 'inlineCode', value: flatten(text) };
}

/** What Hal's own sentences put in backticks is code too. */
function phrasesOf(text: string): PhrasingContent[] {
  return flatten(text)
    .split(/`([^`]+)`/)
    .flatMap((part, index) => (index % 2 === 1 ? code(part) : withoutReferences(part)));
}

function withoutReferences(text: string): PhrasingContent[] {
  return text
    .split(REFERENCE)
    .flatMap((value, index): PhrasingContent[] =>
      index % 2 === 1 ? [code(value)] : value === '' ? [] : [{ type: 'text', value }],
    );
}

/** Two pieces of code side by side would be read as one, with what follows them as markup. */
function inline(phrases: Phrase[]): PhrasingContent[] {
  const nodes = phrases.flatMap((phrase) => (typeof phrase === 'string' ? phrasesOf(phrase) : phrase));
  return nodes.flatMap((node, index): PhrasingContent[] =>
    node.type === 'inlineCode' && nodes[index - 1]?.type === 'inlineCode'
      ? [{ type: 'text', value: ' ' }, node]
      : [node],
  );
}

export function heading(depth: Heading['depth'], text: string): Heading {
  return { type: 'heading', depth, children: inline([text]) };
}

export function paragraph(...phrases: Phrase[]): Paragraph {
  return { type: 'paragraph', children: inline(phrases) };
}

export function verbatim(text: string): Code {
  return { type: 'code', lang: 'text', value: replaceControlCharacters(text) };
}

export function list(items: Phrase[][]): List {
  const children = items.map((phrases) => ({
    type: 'listItem' as const,
    spread: false,
    children: [paragraph(...phrases)],
  }));
  return { type: 'list', spread: false, children };
}

export function table(titles: string[], rows: Phrase[][]): Table {
  const rowOf = (cells: Phrase[]): TableRow => ({
    type: 'tableRow',
    children: cells.map((cell) => ({ type: 'tableCell', children: inline([cell]) })),
  });
  return { type: 'table', children: [titles, ...rows].map(rowOf) };
}
