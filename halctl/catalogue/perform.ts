import * as z from 'zod';
import { shellQuote } from '../../platform/shell.js';
import type { Command } from '../../protocol/commands/index.js';
import { Client, type Timing } from '../client/client.js';
import { findConnection, knownUrl } from '../client/connection.js';
import { EXIT } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Extension } from './extension.js';
import { inputOf, type Typed, validate } from './input.js';

const GlobalFlags = z.object({
  json: z.boolean().default(false),
  url: z.string().optional(),
  token: z.string().optional(),
});

const UnfinishedList = z.object({ next: z.string() });

interface Setting {
  extension: Extension;
  terminal: Terminal;
  timing?: Timing;
}

/** Carries out a catalogue command, and gives the exit status. */
export async function perform(command: Command, typed: Typed, setting: Setting): Promise<number> {
  const { extension, terminal, timing } = setting;
  const { json, ...connection } = GlobalFlags.parse(typed.flags);

  const words = inputOf(command, typed);
  const given = (await extension.readInput?.(words, typed.flags, terminal)) ?? words;
  const input = command.usage?.prepare?.(given) ?? given;
  const args = validate(command, input);
  const connect = (): Client => new Client(findConnection(connection), timing);

  const { mode, local } = extension;
  if (mode && (mode.flag === undefined || typed.flags[mode.flag]))
    return mode.run({ input, flags: typed.flags, json, client: connect(), terminal });

  const isLocal =
    local && (local.flags.some((flag) => typed.flags[flag]) || knownUrl(connection.url) === undefined);
  const { result, raw } = isLocal
    ? await local.run(input, typed.flags).then((own) => ({ result: own, raw: own }))
    : await connect().call(command, input);
  if (json) {
    terminal.printJson(raw);
  } else {
    const shown = (await extension.awaitLater?.(result, connect())) ?? result;
    terminal.printCard(command.view(shown, args, new Date()));
    pointToNextPage(result, terminal);
  }
  return command.passed?.(result) === false ? EXIT.refused : EXIT.fine;
}

function pointToNextPage(result: unknown, terminal: Terminal): void {
  const next = UnfinishedList.safeParse(result).data?.next;
  if (next === undefined) return;
  terminal.print({ text: `\nThere are more: repeat this with --after ${shellQuote(next)}`, tone: 'muted' });
}
