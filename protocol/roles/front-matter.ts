import { parse } from 'yaml';
import { messageOf } from '../errors.js';

const FENCED = /^(\s*)---[ \t]*\n((?:[^]*?\n)??)(?:---|\.\.\.)[ \t]*(?:\n|$)([^]*)$/;
const PLAIN_WITH_COLON = /^([\w-]+:[ \t]+)([^\s"'[{|>&*].*:(?:[ \t].*)?)$/gm;

/** Splits a Markdown file. What it throws is a phrase for a person. */
export function splitFrontMatter(text: string): { keys: unknown; body: string } {
  const [, before, yaml, body] = FENCED.exec(text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')) ?? [];
  if (before === undefined || yaml === undefined || body === undefined)
    throw new Error('it must begin with front matter between two lines of ---');

  // So that an error names the line of the file. opencode takes a colon in a plain value, which YAML does not.
  const lines = `${before.replace(/[^\n]/g, '')}\n${yaml}`.replace(
    PLAIN_WITH_COLON,
    (line: string, key: string, value: string) =>
      /^[^:]*\s#/.test(value) ? line : key + JSON.stringify(value.trim()),
  );
  try {
    return { keys: parse(lines, { merge: true, logLevel: 'error' }) ?? {}, body: body.trim() };
  } catch (error) {
    throw new Error(messageOf(error).replace(/:?\n[^]*/, ''), { cause: error });
  }
}
