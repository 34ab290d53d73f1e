import MarkdownIt from 'markdown-it';

/** A line of a Markdown file that has text, and is no fenced code. */
export interface ProseLine {
  /** Where the line starts in the file. */
  start: number;
  /** The line without its ending. HTML comments are replaced with spaces, to preserve offsets. */
  text: string;
  kind: 'front_matter' | 'heading' | 'table_header' | 'table_row' | 'text';
  /** Indented code, or a detail of the list item or the key above it. */
  nested: boolean;
}

export const BULLET = /^\s{0,8}(?:[-*+•]|\d{1,3}[.)])\s/;

const FRONT_MATTER = /^---[ \t]*[\r\n][^]*?(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?=[\r\n]|$)/;
/** A `<!--` right after a backtick is inline code, not a comment. */
const COMMENT = /(?<!`)<!--[^]*?(?:-->|$)/g;

export function frontMatterEnd(text: string): number | undefined {
  return FRONT_MATTER.exec(text)?.[0].length;
}

export function proseLines(file: string): ProseLine[] {
  const bodyStart = frontMatterEnd(file) ?? 0;
  const keys = linesOf(file.slice(0, bodyStart), 0)
    .filter(({ text }) => /^\s*[^\s#.-]/.test(text))
    .map((line): ProseLine => ({ ...line, kind: 'front_matter', nested: /^\s/.test(line.text) }));

  const body = bodyLines(file.slice(bodyStart), bodyStart);
  const joined = body.map(({ text }) => text).join('\n');
  const visible = joined.replace(COMMENT, (comment) => comment.replace(/[^\n]/g, ' ')).split('\n');
  const lines = body.map((line, index) => ({ ...line, text: visible[index] ?? '' }));
  return [...keys, ...lines.filter(({ text }) => text.trim() !== '')];
}

function linesOf(text: string, offset: number): Pick<ProseLine, 'start' | 'text'>[] {
  const lines = text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g);
  return Array.from(lines, (line) => ({ start: offset + line.index, text: line[1] ?? '' }));
}

function bodyLines(body: string, offset: number): ProseLine[] {
  const lines = linesOf(body, offset);
  const tokens = new MarkdownIt().disable('inline').parse(body, {});
  const prose: ProseLine[] = [];
  let listDepth = 0;

  for (const [index, { type, map, markup, nesting }] of tokens.entries()) {
    const own = map && (nesting === 0 || type === 'tr_open') ? lines.slice(...map) : [];
    const before = tokens[index - 1]?.type ?? '';
    if (type.startsWith('list_item')) listDepth += nesting;
    // Markdown ends an unclosed fence with its list item, but what follows was meant as code.
    if (type === 'fence' && !own.slice(1).at(-1)?.text.includes(markup)) break;
    if (type === 'fence' || type === 'hr' || /^t[hd]_open/.test(before)) continue;

    const indent = listDepth > 0 ? /^( {2}| ?\t)/ : /^( {4}| {0,3}\t)/;
    for (const line of own) {
      const nested = type === 'code_block' || listDepth > 1 || indent.test(line.text);
      prose.push({ ...line, kind: kindOf(type, before, line.text), nested });
    }
  }
  return prose;
}

function kindOf(type: string, before: string, text: string): ProseLine['kind'] {
  if (type === 'tr_open') return before === 'thead_open' ? 'table_header' : 'table_row';
  return before === 'heading_open' || text.startsWith('#') ? 'heading' : 'text';
}
