import { parse } from '@oclif/core/parser';
import { CATALOGUE, type Command } from '../../protocol/commands/index.js';
import type { Timeouts } from '../client/client.js';
import type { Terminal } from '../terminal/terminal.js';
import { extensionOf } from './extensions.js';
import { execute } from './execute.js';
import { toOclifSyntax } from './syntax.js';

/** The catalogue commands that have a command-line form, by oclif id: `plan show` is `plan:show`. */
export const CLI_COMMANDS = new Map(
  CATALOGUE.filter(({ usage }) => usage !== undefined).map((command) => [
    command.name.replaceAll(' ', ':'),
    command,
  ]),
);

export async function parseAndExecute(
  command: Command,
  argv: string[],
  terminal: Terminal,
  timeouts?: Timeouts,
): Promise<number> {
  const extension = extensionOf(command);
  const parsed = await parse(argv, toOclifSyntax(command, extension));
  return execute(command, parsed, { extension, terminal, timeouts });
}
