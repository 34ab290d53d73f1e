import { Args, Command } from '@oclif/core';
import { CATALOGUE } from '../../protocol/commands/index.js';
import { COMPLETABLE_ARGUMENTS } from '../../protocol/arguments/parameters.js';
import { suggestionsFor } from '../../protocol/arguments/suggestions.js';
import { Client } from '../client/client.js';
import { findConnection } from '../client/connection.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';
import { completionsFor } from './candidates.js';
import { COMPLETION_SCRIPTS } from './scripts.js';

/** Short, because the user is waiting after pressing Tab. */
const COMPLETION_TIMEOUTS = { responseMs: 1500, firstRetryMs: 1, maxOutageMs: 0 };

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
      options: Object.keys(COMPLETION_SCRIPTS),
      ignoreStdin: true,
    }),
  };

  static override flags = OFFLINE_FLAGS;

  async run(): Promise<void> {
    const terminal = processTerminal();
    // The shell scripts call `--for -- WORDS`. WORDS is an incomplete command line, so oclif must not parse it.
    if (this.argv[0] === '--for') {
      for (const candidate of await completionsFor(this.argv.slice(2), this.config.commands, fetchValues))
        terminal.print(candidate);
      return;
    }

    const { args, flags } = await this.parse(Completion);
    const script = COMPLETION_SCRIPTS[args.shell] ?? '';
    if (flags.json) terminal.printJson({ shell: args.shell, script });
    else terminal.print(script);
  }
}

/** Errors are ignored: without a supervisor there is nothing to suggest. */
async function fetchValues(commandName: string, argument: string): Promise<string[]> {
  const command = CATALOGUE.find(({ name }) => name === commandName);
  if (!command || !COMPLETABLE_ARGUMENTS.includes(argument)) return [];
  try {
    const client = new Client(findConnection({}), COMPLETION_TIMEOUTS);
    const suggestions = await suggestionsFor(
      command,
      argument,
      '',
      async (query, input) => (await client.call(query, input)).result,
    );
    return suggestions.map(({ value }) => value);
  } catch {
    return [];
  }
}
