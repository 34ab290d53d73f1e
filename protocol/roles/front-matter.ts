import { parse } from 'yaml';
import { messageOf } from '../errors.js';

const FRONT_MATTER = /^(\s*)---[ \t]*\n((?:[^]*?\n)??)(?:---|\.\.\.)[ \t]*(?:\n|$)([^]*)$/;
const UNQUOTED_WITH_COLON = /^([\w-]+:[ \t]+)([^\s"'[{|>&*].*:(?:[ \t].*)?)$/gm;

/** Splits a role file into its YAML front matter and its body. Error messages are phrased for the user. */
export function splitFrontMatter(text: string): { keys: unknown; body: string } {
  const [, before, yaml, body] = FRONT_MATTER.exec(text.replace(/\r\n?/g, '\n')) ?? [];
  if (before === undefined || yaml === undefined || body === undefined)
    throw new Error('it must begin with front matter between two lines of ---');

  // Leading blank lines keep the file's line numbers in errors. Unquoted values with a colon are quoted, because
  // opencode accepts them and YAML does not.
  const lines = `${before.replace(/[^\n]/g, '')}\n${yaml}`.replace(
    UNQUOTED_WITH_COLON,
    (line: string, key: string, value: string) =>
      /^[^:]*\s#/.test(value) ? line : key + JSON.stringify(value.trim()),
  );
  try {
    return { keys: parse(lines, { merge: true, logLevel: 'error' }) ?? {}, body: body.trim() };
  } catch (error) {
    throw new Error(messageOf(error).replace(/:?\n[^]*/, ''), { cause: error });
  }
}
