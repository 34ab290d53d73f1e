// Telegram's parse modes, reduced to what a test needs: is the markup valid, what does a person
// read (`text`), and which part of that is outside code (`prose`, where @names become mentions).

export class MarkupError extends Error {}

const HTML_TAGS = new Set(
  'b strong i em u ins s strike del span tg-spoiler a tg-emoji tg-time code pre blockquote'.split(' '),
);
const HTML_ENTITIES = { lt: '<', gt: '>', amp: '&', quot: '"' };

function decodeEntities(text) {
  return text.replace(/&(?:(lt|gt|amp|quot)|#(\d+)|#x([\da-f]+));/gi, (whole, name, decimal, hex) =>
    name
      ? (HTML_ENTITIES[name] ?? whole)
      : String.fromCodePoint(decimal ? Number(decimal) : parseInt(hex, 16)),
  );
}

function parseHtml(source) {
  const open = [];
  const result = { text: '', prose: '' };
  for (const [piece] of source.matchAll(/<[^>]*>?|[^<]+/g)) {
    if (!piece.startsWith('<')) {
      result.text += decodeEntities(piece);
      result.prose += open.includes('code') || open.includes('pre') ? ' ' : decodeEntities(piece);
      continue;
    }
    const [, closing, name] = /^<(\/?)([^\s>]*)/.exec(piece.toLowerCase());
    if (!piece.endsWith('>')) throw new MarkupError('Unclosed start tag');
    if (closing && open.pop() !== name) throw new MarkupError(`Unmatched end tag "</${name}>"`);
    if (!HTML_TAGS.has(name)) throw new MarkupError(`Unsupported start tag "${name}"`);
    if (!closing) open.push(name);
  }
  if (open.length > 0)
    throw new MarkupError(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return result;
}

const MARKDOWN_V2_TOKEN = new RegExp(
  [
    /\\(?<escaped>[^])/,
    /```(?<block>(?:\\[^]|[^\\`])*)```/,
    /`(?<code>(?:\\[^]|[^\\`])+)`/,
    /(?<linkEnd>\](?:\((?:\\[^]|[^\\)])*\))?)/,
    /(?<marker>__|\|\||[*_~[])/,
    /(?<quote>^>)/,
    /(?<other>[^])/,
  ]
    .map((part) => part.source)
    .join('|'),
  'gm',
);

function parseMarkdownV2(source) {
  const open = [];
  const result = { text: '', prose: '' };
  const reserved = (char) =>
    new MarkupError(`Character '${char}' is reserved and must be escaped with the preceding '\\'`);
  for (const { groups } of source.matchAll(MARKDOWN_V2_TOKEN)) {
    const { escaped, block, code, linkEnd, marker, other } = groups;
    if (other && '()`>#+-=|{}.!'.includes(other)) throw reserved(other);
    if (linkEnd && open.pop() !== '[') throw reserved(']');
    if (marker && marker !== '[' && open.at(-1) === marker) open.pop();
    else if (marker) open.push(marker);
    const codeText = (block ?? code ?? '').replace(/\\([^])/g, '$1');
    result.text += escaped ?? other ?? codeText;
    result.prose += escaped ?? other ?? (codeText && ' ');
  }
  if (open.length > 0) throw new MarkupError(`Can't find end of the entity starting with "${open.at(-1)}"`);
  return result;
}

/** Legacy Markdown is refused on purpose: it cannot escape arbitrary text. */
export function parseMarkup(source, parseMode) {
  if (!parseMode) return { text: source, prose: source };
  if (parseMode.toLowerCase() === 'html') return parseHtml(source);
  if (parseMode.toLowerCase() === 'markdownv2') return parseMarkdownV2(source);
  throw new MarkupError(`The fake supports HTML and MarkdownV2, not ${parseMode}`);
}
