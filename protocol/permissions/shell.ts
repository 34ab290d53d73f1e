// What a shell command does, as far as its words tell.
import { parseShellCommands, type ShellCommand } from './shell-parser.js';

/** Wrappers such as sudo. Assignments and keywords precede a name only in a line that could not be parsed. */
const COMMAND_PREFIX =
  /^(\w+=.*|[{!]|if|then|elif|else|while|until|do|time|timeout|nice|exec|command|env|nohup|setsid|sudo|xargs)$/;

/** A wrapper's options are not parsed, so any of the first few words may be the real command. */
const WORDS_BEFORE_NAME = 12;

const READ_ONLY_COMMAND =
  /^(cat|cd|echo|grep|head|ls|pwd|stat|tail|test|wc|git (--no-pager )?(blame|diff|log|ls-files|rev-parse|show|status))( |$)/;

/** The commands of a shell command line, as they are written. */
export function splitShellCommands(line: string): string[] {
  return parseShellCommands(line).map(({ text }) => text);
}

/** The commands that this one may really run: `FOO=1 sudo -u x /bin/"rm" -r y` may be `rm -r y`. */
export function variantsOf({ text, words, redirects }: ShellCommand): string[] {
  const nameAt = (index: number): string => words[index]?.split('/').at(-1) ?? '';
  const isWrapped = COMMAND_PREFIX.test(words[0] ?? '') || COMMAND_PREFIX.test(nameAt(0));

  const starts = words.slice(0, isWrapped ? WORDS_BEFORE_NAME : 1);
  const bare = starts.map((_, index) => [nameAt(index), ...words.slice(index + 1)].join(' '));
  const redirected = bare.map((variant) => [variant, ...redirects].join(' ').replace(/["'\\]/g, ''));
  return [text, ...bare, ...redirected].map((variant) => variant.replace(/\s+/g, ' '));
}

/** Whether a command certainly cannot write. Any expansion fails this, because it could hide a word. */
export function cannotWrite(command: ShellCommand): boolean {
  const { words, hasExpansion, hasGlob } = command;
  if (hasExpansion || !looksReadOnly(command)) return false;

  // git writes files with --output, which can be abbreviated, or supplied by a glob that matches a file of that name.
  return words[0] !== 'git' || !(hasGlob || words.some((word) => word.includes('--ou')));
}

/** Judges only by the command's name and redirections. */
export function looksReadOnly({ text, redirects, isGuess }: ShellCommand): boolean {
  return READ_ONLY_COMMAND.test(text) && redirects.length === 0 && !isGuess;
}
