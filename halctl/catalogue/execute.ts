import { parse } from '@oclif/core/parser';
import * as z from 'zod';
import { shellQuote } from '../../platform/shell.js';
import type { Command } from '../../protocol/commands/index.js';
import { Client, type Timeouts } from '../client/client.js';
import { findConnection, findUrl } from '../client/connection.js';
import { EXIT } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';
import { extensionOf } from './extensions.js';
import { toCommandInput, type ParsedArgv, validateInput } from './input.js';
import { toOclifSyntax } from './syntax.js';

const GlobalFlags = z.object({
  json: z.boolean().default(false),
  url: z.string().optional(),
  token: z.string().optional(),
});

const PageWithNext = z.object({ next: z.string() });

/** Runs a catalogue command from its command line, prints its result, and returns the exit status. */
export async function parseAndExecute(
  command: Command,
  argv: string[],
  terminal: Terminal,
  timeouts?: Timeouts,
): Promise<number> {
  const extension = extensionOf(command);
  const parsed: ParsedArgv = await parse(argv, toOclifSyntax(command, extension));
  const { json, ...connection } = GlobalFlags.parse(parsed.flags);

  const fromArgv = toCommandInput(command, parsed);
  const withExtras = (await extension.readInput?.(fromArgv, parsed.flags, terminal)) ?? fromArgv;
  const input = command.usage?.prepare?.(withExtras) ?? withExtras;
  const args = validateInput(command, input);
  const connect = (): Client => new Client(findConnection(connection), timeouts);

  const { override, local } = extension;
  if (override && (override.flag === undefined || parsed.flags[override.flag]))
    return override.run({ input, flags: parsed.flags, json, client: connect(), terminal });

  const isLocal =
    local && (local.flags.some((flag) => parsed.flags[flag]) || findUrl(connection.url) === undefined);
  const { result, raw } = isLocal
    ? await local.run(input, parsed.flags).then((localResult) => ({ result: localResult, raw: localResult }))
    : await connect().call(command, input);
  if (json) {
    terminal.printJson(raw);
  } else {
    const shown = (await extension.refreshResult?.(result, connect())) ?? result;
    terminal.printCard(command.view(shown, args, new Date()));
    printNextPageHint(result, terminal);
  }
  return command.passed?.(result) === false ? EXIT.failed : EXIT.ok;
}

function printNextPageHint(result: unknown, terminal: Terminal): void {
  const next = PageWithNext.safeParse(result).data?.next;
  if (next === undefined) return;
  terminal.print({ text: `\nThere are more: repeat this with --after ${shellQuote(next)}`, tone: 'muted' });
}
