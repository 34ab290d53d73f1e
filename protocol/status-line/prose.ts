/** A line of a Markdown file that is neither blank nor fenced code. */
export interface ProseLine {
  /** Where the line starts in the file. */
  start: number;
  /** The line without its ending. HTML comments are replaced with spaces, to preserve offsets. */
  text: string;
  inFrontMatter: boolean;
  /** Indented code, or a detail of the list item or the key above it. */
  nested: boolean;
}

export const HEADING = /^ {0,3}#{1,6}(?!#)/;
export const BULLET = /^\s{0,8}(?:[-*+•]|\d{1,3}[.)])\s/;
/** A horizontal rule, the underline of a heading, or the line under a table's header. */
export const RULE = /^[\s|:]{0,8}[-=*_]{2}[-=*_\s|:]{0,500}$/;

const FENCE = /^[\s>]{0,40}(?:[-*+] )?(`{3,80}|~{3,80})/;

function* rawLines(text: string, from: number): Generator<{ start: number; raw: string }> {
  const ending = /\r\n?|\n/g;
  for (let start = from; start < text.length;) {
    ending.lastIndex = start;
    const found = ending.exec(text);
    yield { start, raw: text.slice(start, found?.index) };
    start = found ? found.index + found[0].length : text.length;
  }
}

/** Where the first line starts: after the byte order mark, if there is one. */
export function textStart(text: string): number {
  return text.startsWith('\ufeff') ? 1 : 0;
}

/** Where the closing line of the front matter ends, if the file has front matter. */
export function frontMatterEnd(text: string): number | undefined {
  const lines = rawLines(text, textStart(text));
  if (lines.next().value?.raw.trimEnd() !== '---') return undefined;

  for (const { start, raw } of lines) {
    if (['---', '...'].includes(raw.trimEnd())) return start + raw.length;
  }
  return undefined;
}

export function* proseLines(text: string): Generator<ProseLine, undefined> {
  const bodyStart = frontMatterEnd(text) ?? textStart(text);

  for (const { start, raw } of rawLines(text.slice(0, bodyStart), textStart(text))) {
    const isProse = /^\s*[^\s#]/.test(raw);
    if (isProse) yield { start, text: raw, inFrontMatter: true, nested: /^\s/.test(raw) };
  }
  yield* bodyLines(text, bodyStart);
}

function* bodyLines(text: string, from: number): Generator<ProseLine> {
  let fence: string | undefined;
  let inComment = false;
  let inList = false;

  for (const { start, raw } of rawLines(text, from)) {
    if (fence !== undefined) {
      if (closesFence(fence, raw)) fence = undefined;
      continue;
    }
    fence = inComment ? undefined : opensFence(raw);
    if (fence !== undefined) continue;

    const blanked = blankComments(raw, inComment);
    inComment = blanked.inComment;
    if (blanked.text.trim() === '') continue;

    const indented = /^( {2}| ?\t)/.test(raw);
    const nested = indented && (inList || /^( {4}| {0,3}\t)/.test(raw));
    if (!nested) inList = BULLET.test(raw);
    yield { start, text: blanked.text, inFrontMatter: false, nested };
  }
}

function opensFence(raw: string): string | undefined {
  const [opening = '', fence] = FENCE.exec(raw) ?? [];
  const isInlineCode = fence?.startsWith('`') && raw.includes('`', opening.length);
  return isInlineCode ? undefined : fence;
}

function closesFence(fence: string, raw: string): boolean {
  const [opening = '', marks = ''] = FENCE.exec(raw) ?? [];
  return marks.startsWith(fence) && raw.slice(opening.length).trim() === '';
}

function blankComments(raw: string, startsInComment: boolean): { text: string; inComment: boolean } {
  let inComment = startsInComment;
  let text = '';

  // A `<!--` right after a backtick is inline code, not a comment.
  for (const piece of raw.split(/((?<!`)<!--|-->)/)) {
    if (piece === '<!--') inComment = true;
    text += inComment ? ' '.repeat(piece.length) : piece;
    if (piece === '-->') inComment = false;
  }
  return { text, inComment };
}
