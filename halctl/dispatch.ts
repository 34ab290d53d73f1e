import { CLIError } from '@oclif/core/errors';
import { packageFile } from '../platform/paths.js';
import { didYouMean } from '../protocol/text.js';
import { CLI_COMMANDS } from './catalogue/cli-commands.js';
import { parseAndExecute } from './catalogue/execute.js';
import { usageError } from './errors.js';
import type { Terminal } from './terminal/terminal.js';

const SEE_HELP = '`halctl help` lists the commands.';

/** Whether `flag` appears before any `--`, after which every word is plain text. */
export function hasFlag(argv: string[], flag: string): boolean {
  return argv.find((word) => word === flag || word === '--') === flag;
}

/** Shows the version or help, or runs the command that the first words name. */
export async function dispatch(argv: string[], terminal: Terminal): Promise<void> {
  const words = argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv;
  const wantsHelp = hasFlag(words, '--help') || hasFlag(words, '-h');
  const path = findCommandPath(words, [...CLI_COMMANDS.keys()]) ?? [];
  const command = CLI_COMMANDS.get(path.join(':'));
  // Catalogue commands bypass oclif's runner: loading it and every command would slow down each `halctl status`.
  if (!command || wantsHelp) return dispatchWithOclif(words, wantsHelp, terminal);

  const status = await withUsageErrors(path, parseAndExecute(command, words.slice(path.length), terminal));
  process.exitCode ??= status;
}

async function dispatchWithOclif(words: string[], wantsHelp: boolean, terminal: Terminal): Promise<void> {
  const { Config, Help, settings } = await import('./oclif.js');
  settings.enableAutoTranspile = false;
  const config = await Config.load({ root: packageFile(''), userPlugins: false, devPlugins: false });
  if (words[0] === '--version') return terminal.print(`halctl ${config.version}`);

  const help = new Help(config);
  if (words.every((word) => word === '--help' || word === '-h')) return help.showHelp([]);

  const path = commandPath(words, config.commandIDs);
  if (wantsHelp || !config.commandIDs.includes(path.join(':'))) return help.showHelp(path);
  await withUsageErrors(path, config.runCommand(path.join(':'), words.slice(path.length)));
}

async function withUsageErrors<Result>(path: string[], running: Promise<Result>): Promise<Result> {
  return running.catch((error: unknown) => {
    throw error instanceof CLIError ? toUsageError(error.message, path.join(' ')) : error;
  });
}

function pathsLongestFirst(ids: string[]): string[][] {
  return ids.map((id) => id.split(':')).toSorted((a, b) => b.length - a.length);
}

function findCommandPath(words: string[], ids: string[]): string[] | undefined {
  return pathsLongestFirst(ids).find((path) => path.every((word, index) => word === words[index]));
}

/** The leading words that name a command, or a topic such as `config`. */
export function commandPath(words: string[], ids: string[]): string[] {
  const found = findCommandPath(words, ids);
  if (found) return found;

  const paths = pathsLongestFirst(ids);
  const [first = '', second = '--help'] = words;
  if (first.startsWith('-')) throw usageError(`The command must come before ${first}.`, SEE_HELP);

  const isTopic = paths.some(([topic]) => topic === first);
  if (isTopic && second.startsWith('-')) return [first];

  const typed = isTopic ? `${first} ${second}` : first;
  const known = paths.flatMap((path) => [path.join(' '), ...path.slice(0, 1)]);
  throw usageError(`There is no command "${typed}".`, suggestCommand(typed, known) ?? SEE_HELP);
}

/** Ties go to the name closest in length, because swapped letters keep it: "stauts" means "status", not "start". */
function suggestCommand(typed: string, known: string[]): string | undefined {
  const lengthGap = (name: string): number => Math.abs(name.length - typed.length);
  const likelyFirst = known.toSorted((a, b) => lengthGap(a) - lengthGap(b));
  return didYouMean(typed, likelyFirst);
}

function toUsageError(message: string, command: string): Error {
  const advice = [
    message.startsWith('Nonexistent flag') && 'Text that starts with a dash goes after `--`.',
    message.startsWith('Unexpected argument') && 'Put quotes around text that has spaces.',
    `See \`halctl ${command} --help\`.`,
  ];
  return usageError(message.replace('\nSee more help with --help', ''), advice.filter(Boolean).join(' '));
}
