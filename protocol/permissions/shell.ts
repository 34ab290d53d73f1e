// Hal's plugin for opencode bundles this file, so it imports nothing.

/** Whatever can begin another command. Quotes are not honoured: to see too many commands is the safe mistake. */
const SEPARATOR = /[;|\n\r()`]|(?<![<>])&/;

/** What can stand before a command's name: variables, keywords, and programs that only run what follows. */
const PREAMBLE =
  /^(?:(?:\w+=\S*|[{!]|if|then|elif|else|while|until|do|time|exec|command|env|nohup|sudo|xargs)\s+)+/;

/** The simple commands of a shell command line, as they are written. */
export function commandsIn(line: string): string[] {
  const commands = line.replaceAll('\\\n', ' ').split(SEPARATOR);
  return commands.map((command) => command.trim().replace(/\s+/g, ' ')).filter(Boolean);
}

/** A command as a rule would name it: `FOO=1 /bin/"rm" -r x` is `rm -r x`. */
export function bareCommand(command: string): string {
  return command
    .replace(PREAMBLE, '')
    .replace(/["'\\]/g, '')
    .replace(/^\S*\//, '');
}

/** Whether a command reads or writes a file through the shell, which its name does not tell. */
export function redirects(command: string): boolean {
  return /[<>]/.test(command.replace(/\d?>\s?(&\d|\/dev\/null)(?=\s|$)/g, ''));
}
