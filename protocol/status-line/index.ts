import { findStatusLine } from './locate.js';
import { IN_PROGRESS, type Status } from './meaning.js';
import { frontMatterEnd, proseLines } from './prose.js';

export type { Status };
export { readTaskOrSummary } from './summary.js';

/** An opening heading, in `#` or underlined form. One with `<` is skipped, because a comment may span lines. */
const TITLE = /^[\r\n]{0,8}(?:#{1,6} [^\r\n<]{0,300}|\p{L}[^\r\n<]{0,300}\r?\n={3,300} {0,8})(?=[\r\n]|$)/u;

/** Reads the `Status:` line of a notes file, in any common spelling. An unclear or missing one means in_progress. */
export function readStatus(text: string): Status {
  const { status, reason } = findStatusLine(proseLines(text)) ?? IN_PROGRESS;
  return { status, reason };
}

/** Sets the file's status line to `status`, or adds one. The rest of the file is unchanged. */
export function resetStatus(text: string, status: 'in_progress' | 'done' = 'in_progress'): string {
  // A new `done` in a later section does not count until the table above it says so too.
  return writeStatus(writeStatus(text, status), status);
}

function writeStatus(text: string, status: 'in_progress' | 'done'): string {
  const line = findStatusLine(proseLines(text));
  if (line === undefined) return addStatusLine(text, status);
  if (line.status === status) return text;
  return `${text.slice(0, line.start)}${status}${line.closing}${text.slice(line.end)}`;
}

function addStatusLine(text: string, status: string): string {
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const place = frontMatterEnd(text) ?? TITLE.exec(text)?.[0].length ?? 0;

  const above = place === 0 ? '' : newline + newline;
  const rest = place === 0 ? text : text.slice(place).replace(/^(?:\r\n?|\n)/, '');
  const below = /^[^\r\n]/.test(rest) ? newline + newline : newline;
  return `${text.slice(0, place)}${above}Status: ${status}${below}${rest}`;
}
