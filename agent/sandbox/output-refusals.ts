import { resolve } from 'node:path';
import type { SandboxRefusal } from '../../protocol/sandbox.js';
import { judgePath, type PathPolicy } from './rules.js';

const MAX_LINES = 20;
const MAX_LINE_LENGTH = 1000;
const WRITE_ERROR = /read-only file system|EROFS|resource busy|operation not permitted/i;
const READ_ERROR = /permission denied|EACCES|no such file|ENOENT/i;
/** A word with a slash, or the name that stands just before the error. */
const PATH = /(?<=^|[\s'"`‘])([\w.@~+-]*\/[^\s'"`’:]+|[\w.@+-]+(?=['’]?: (Read-only|Permission|Device)))/g;

/** The lines of a command's output that may tell of a refusal. */
export function errorLinesIn(output: unknown): string | undefined {
  const text =
    typeof output === 'string' ? output : JSON.stringify(output ?? '').replaceAll(String.raw`\n`, '\n');
  const lines = text.split('\n').filter((line) => WRITE_ERROR.test(line) || READ_ERROR.test(line));
  return (
    lines
      .slice(0, MAX_LINES)
      .map((line) => line.slice(0, MAX_LINE_LENGTH))
      .join('\n') || undefined
  );
}

/** The kernel tells nobody but the process what it has refused, so this looks for that in a command's output. */
export function refusalsIn(output: unknown, directory: string, policy: () => PathPolicy): SandboxRefusal[] {
  return (errorLinesIn(output)?.split('\n') ?? []).flatMap((line) => {
    const use = WRITE_ERROR.test(line) ? 'write' : 'read';
    // A line may begin with the path of the program that complains.
    const paths = (line.replace(/^\S+\/\S+: (?=.*: )/, '').match(PATH) ?? [])
      .map((path) => resolve(directory, path))
      .filter((path) => !/^\/(proc|dev|run)\b/.test(path) || path.endsWith('.sock'));
    return paths.flatMap((path) => judgePath(policy(), path, use).refusal ?? []).slice(-1);
  });
}
