import { parse } from '@oclif/core/parser';
import { CATALOGUE, type Command } from '../../protocol/commands/index.js';
import type { Timing } from '../client/client.js';
import type { Terminal } from '../terminal/terminal.js';
import { extensionOf } from './extensions.js';
import { perform } from './perform.js';
import { syntaxOf } from './syntax.js';

/** The catalogue's commands that people type, by oclif's id: a colon stands for the space after a topic. */
export const TYPED = new Map(
  CATALOGUE.filter(({ usage }) => usage !== undefined).map((command) => [
    command.name.replaceAll(' ', ':'),
    command,
  ]),
);

/** Gives the exit status. */
export async function runTyped(
  command: Command,
  argv: string[],
  terminal: Terminal,
  timing?: Timing,
): Promise<number> {
  const extension = extensionOf(command);
  return perform(command, await parse(argv, syntaxOf(command, extension)), { extension, terminal, timing });
}
