import { Config, Errors, Help, settings } from '@oclif/core';
import { packageFile } from '../platform/paths.js';
import { didYouMean } from '../protocol/text.js';
import { usageFailure } from './failure.js';
import type { Terminal } from './terminal/terminal.js';

const SEE_HELP = '`halctl help` lists the commands.';

/** Whether a flag is given. What follows `--` is text, whatever it looks like. */
export function hasFlag(argv: string[], flag: string): boolean {
  return argv.find((word) => word === flag || word === '--') === flag;
}

/** Shows the version or help, or runs the command that the first words name. */
export async function dispatch(argv: string[], terminal: Terminal): Promise<void> {
  settings.enableAutoTranspile = false;
  const config = await Config.load({ root: packageFile(''), userPlugins: false, devPlugins: false });
  if (argv[0] === '--version') return terminal.print(`halctl ${config.version}`);

  const help = new Help(config);
  const words = argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv;
  if (words.every((word) => word === '--help' || word === '-h')) return help.showHelp([]);

  const path = commandPath(words, config.commandIDs);
  const isTopic = !config.commandIDs.includes(path.join(':'));
  if (isTopic || hasFlag(words, '--help') || hasFlag(words, '-h')) return help.showHelp(path);

  try {
    await config.runCommand(path.join(':'), words.slice(path.length));
  } catch (error) {
    throw error instanceof Errors.CLIError ? syntaxFailure(error.message, path.join(' ')) : error;
  }
}

/** The leading words that name a command, or a topic such as `config`. */
export function commandPath(words: string[], ids: string[]): string[] {
  const paths = ids.map((id) => id.split(':')).toSorted((a, b) => b.length - a.length);
  const found = paths.find((path) => path.every((word, index) => word === words[index]));
  if (found) return found;

  const [first = '', second = '--help'] = words;
  if (first.startsWith('-')) throw usageFailure(`The command must come before ${first}.`, SEE_HELP);

  const isTopic = paths.some(([topic]) => topic === first);
  if (isTopic && second.startsWith('-')) return [first];

  const typed = isTopic ? `${first} ${second}` : first;
  const known = paths.flatMap((path) => [path.join(' '), ...path.slice(0, 1)]);
  throw usageFailure(`There is no command "${typed}".`, suggestion(typed, known) ?? SEE_HELP);
}

/** Of two names that are equally near, the first wins. Swapped letters keep the length: "stauts" is not "start". */
function suggestion(typed: string, known: string[]): string | undefined {
  const lengthGap = (name: string): number => Math.abs(name.length - typed.length);
  const likelyFirst = known.toSorted((a, b) => lengthGap(a) - lengthGap(b));
  return didYouMean(typed, likelyFirst);
}

function syntaxFailure(message: string, command: string): Error {
  const advice = [
    message.startsWith('Nonexistent flag') && 'Text that starts with a dash goes after `--`.',
    message.startsWith('Unexpected argument') && 'Put quotes around text that has spaces.',
    `See \`halctl ${command} --help\`.`,
  ];
  return usageFailure(message.replace('\nSee more help with --help', ''), advice.filter(Boolean).join(' '));
}
