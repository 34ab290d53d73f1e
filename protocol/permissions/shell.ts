// Hal's plugin for opencode bundles this file, so it imports nothing.

/** Anything that can start another command. Quotes are ignored, because finding too many commands is the safe error. */
const SEPARATOR = /[;|\n\r()`]|(?<![<>])&/;

/** What can precede a command's name: variable assignments, keywords, and wrappers such as sudo. */
const COMMAND_PREFIX =
  /^(\w+=.*|[{!]|if|then|elif|else|while|until|do|time|timeout|nice|exec|command|env|nohup|setsid|sudo|xargs)$/;

/** A wrapper's options are not parsed, so any of the first few words may be the real command. */
const WORDS_BEFORE_NAME = 12;

/** The simple commands of a shell command line, as they are written. */
export function splitShellCommands(line: string): string[] {
  // A backslash joins two lines, unless it is in a comment or escaped. If unsure, both forms are checked.
  const joined = line.replaceAll('\\\n', '');
  const isAmbiguous = joined !== line && /#|\\\\\n/.test(line);
  return (isAmbiguous ? `${joined}\n${line}` : joined)
    .split(SEPARATOR)
    .map((command) => command.trim().replace(/\s+/g, ' '))
    .filter(Boolean);
}

/** The commands that this one may really run: `FOO=1 sudo -u x /bin/"rm" -r y` may be `rm -r y`. */
export function variantsOf(command: string): string[] {
  const words = command.replace(/["'\\]/g, '').split(' ');
  const nameAt = (index: number): string => words[index]?.split('/').at(-1) ?? '';
  const isWrapped = COMMAND_PREFIX.test(words[0] ?? '') || COMMAND_PREFIX.test(nameAt(0));

  const starts = words.slice(0, isWrapped ? WORDS_BEFORE_NAME : 1);
  return [command, ...starts.map((_, index) => [nameAt(index), ...words.slice(index + 1)].join(' '))];
}

/** Whether a command redirects to or from a file other than /dev/null. */
export function hasRedirect(command: string): boolean {
  return /[<>]/.test(command.replace(/\d?>\s?(&\d|\/dev\/null)(?=\s|$)/g, ''));
}

const READ_ONLY_COMMAND =
  /^(cat|cd|echo|grep|head|ls|pwd|stat|tail|test|wc|git (--no-pager )?(blame|diff|log|ls-files|rev-parse|show|status))( |$)/;

/** Whether a command looks read-only, judging only by its name and redirections. */
export function looksReadOnly(command: string): boolean {
  return READ_ONLY_COMMAND.test(command) && !hasRedirect(command);
}

/** Quoted text in which the shell expands nothing. */
const LITERAL_QUOTE = /'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*"/g;

/** Neutralises metacharacters inside quotes, as in `grep "a|b"`, unless it is unclear how the quotes pair up. */
function maskQuotedMetacharacters(line: string): string {
  if (/["'\\#]/.test(line.replace(LITERAL_QUOTE, ''))) return line;
  return line.replace(LITERAL_QUOTE, (quoted) => quoted.replace(/[;|&<>$`\\{}()]/g, '_'));
}

/** Whether a command line certainly cannot write. Any expansion fails this, because it could hide a word. */
export function cannotWrite(written: string): boolean {
  const line = maskQuotedMetacharacters(written);
  const commands = splitShellCommands(line);
  if (/[$`\\{}()]/.test(line) || !commands.every(looksReadOnly)) return false;

  const hasGit = commands.some((command) => command.startsWith('git '));
  // git writes files with --output, which can be abbreviated, or supplied by a glob that matches a file of that name.
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '');
  return !hasGit || !(line.replace(/["']/g, '').includes('--ou') || /[*?[]/.test(unquoted));
}
