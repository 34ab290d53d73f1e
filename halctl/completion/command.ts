import { Args, Command } from '@oclif/core';
import { CATALOGUE } from '../../protocol/commands/index.js';
import { SUGGESTED } from '../../protocol/typing/parameters.js';
import { suggestionsFor } from '../../protocol/typing/suggestions.js';
import { Client } from '../client/client.js';
import { findConnection } from '../client/connection.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';
import { candidatesFor } from './candidates.js';
import { SCRIPTS } from './scripts.js';

/** A person is waiting at the Tab key. */
const QUICK = { answerMs: 1500, firstRetryMs: 1, outageMs: 0 };

export class Completion extends Command {
  static override summary =
    'Print the script that completes commands, flags, projects, runs and nodes in a shell.';
  static override examples = [
    'source <(halctl completion bash)',
    'source <(halctl completion zsh)',
    'halctl completion fish | source',
  ];

  static override args = {
    shell: Args.string({
      description: 'The shell',
      required: true,
      options: Object.keys(SCRIPTS),
      ignoreStdin: true,
    }),
  };

  static override flags = OFFLINE_FLAGS;

  async run(): Promise<void> {
    const terminal = processTerminal();
    // What the scripts call. The words after `--for --` are half a command line, and no business of the parser's.
    if (this.argv[0] === '--for') {
      for (const candidate of await candidatesFor(this.argv.slice(2), this.config.commands, lookUp))
        terminal.print(candidate);
      return;
    }

    const { args, flags } = await this.parse(Completion);
    const script = SCRIPTS[args.shell] ?? '';
    if (flags.json) terminal.printJson({ shell: args.shell, script });
    else terminal.print(script);
  }
}

/** With no supervisor, there is simply nothing to suggest. */
async function lookUp(commandName: string, argument: string): Promise<string[]> {
  const command = CATALOGUE.find(({ name }) => name === commandName);
  if (!command || !SUGGESTED.includes(argument)) return [];
  try {
    const client = new Client(findConnection({}), QUICK);
    const suggestions = await suggestionsFor(
      command,
      argument,
      '',
      async (asked, input) => (await client.call(asked, input)).result,
    );
    return suggestions.map(({ value }) => value);
  } catch {
    return [];
  }
}
