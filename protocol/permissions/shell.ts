// Hal's plugin for opencode bundles this file, so it imports nothing.

/** Whatever can begin another command. Quotes are not honoured: to see too many commands is the safe mistake. */
const SEPARATOR = /[;|\n\r()`]|(?<![<>])&/;

/** What can stand before a command's name: variables, keywords, and programs that only run what follows. */
const PREAMBLE =
  /^(\w+=.*|[{!]|if|then|elif|else|while|until|do|time|timeout|nice|exec|command|env|nohup|setsid|sudo|xargs)$/;

/** A wrapper's own options are not known, so the name may be any of the words that follow it. */
const WORDS_BEFORE_NAME = 12;

/** The simple commands of a shell command line, as they are written. */
export function commandsIn(line: string): string[] {
  // A backslash joins two lines, but not in a comment, nor when it is itself escaped. In doubt, both readings count.
  const joined = line.replaceAll('\\\n', '');
  const isDoubtful = joined !== line && /#|\\\\\n/.test(line);
  return (isDoubtful ? `${joined}\n${line}` : joined)
    .split(SEPARATOR)
    .map((command) => command.trim().replace(/\s+/g, ' '))
    .filter(Boolean);
}

/** What a command may really be: `FOO=1 sudo -u x /bin/"rm" -r y` may be `rm -r y`. */
export function readingsOf(command: string): string[] {
  const words = command.replace(/["'\\]/g, '').split(' ');
  const nameAt = (index: number): string => words[index]?.split('/').at(-1) ?? '';
  const isWrapped = PREAMBLE.test(words[0] ?? '') || PREAMBLE.test(nameAt(0));

  const starts = words.slice(0, isWrapped ? WORDS_BEFORE_NAME : 1);
  return [command, ...starts.map((_, index) => [nameAt(index), ...words.slice(index + 1)].join(' '))];
}

/** Whether a command reads or writes a file through the shell, which its name does not tell. */
export function redirects(command: string): boolean {
  return /[<>]/.test(command.replace(/\d?>\s?(&\d|\/dev\/null)(?=\s|$)/g, ''));
}

const READING_COMMAND =
  /^(cat|cd|echo|grep|head|ls|pwd|stat|tail|test|wc|git (--no-pager )?(blame|diff|log|ls-files|rev-parse|show|status))( |$)/;

/** By its name and its redirections alone. */
export function seemsToRead(command: string): boolean {
  return READING_COMMAND.test(command) && !redirects(command);
}

/** Quoted text in which the shell expands nothing. */
const INERT = /'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*"/g;

/** Takes the shell's signs out of quoted text, as in `grep "a|b"`, where it is sure how the shell pairs the quotes. */
function withoutQuotedSigns(line: string): string {
  if (/["'\\#]/.test(line.replace(INERT, ''))) return line;
  return line.replace(INERT, (quoted) => quoted.replace(/[;|&<>$`\\{}()]/g, '_'));
}

/** Whether a command line cannot write. In doubt it can: nothing may hide a word behind an expansion. */
export function onlyReads(written: string): boolean {
  const line = withoutQuotedSigns(written);
  const commands = commandsIn(line);
  if (/[$`\\{}()]/.test(line) || !commands.every(seemsToRead)) return false;

  const hasGit = commands.some((command) => command.startsWith('git '));
  // git writes with --output, which may be cut short, and which a wildcard could find as a file's name.
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '');
  return !hasGit || !(line.replace(/["']/g, '').includes('--ou') || /[*?[]/.test(unquoted));
}
