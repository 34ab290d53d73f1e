import type { Interfaces } from '@oclif/core';
import type { Client } from '../client/client.js';
import type { Input } from '../../protocol/commands/index.js';
import type { Terminal } from '../terminal/terminal.js';

export interface Invocation {
  input: Input;
  /** All that were typed, the extension's own too. */
  flags: Record<string, unknown>;
  json: boolean;
  client: Client;
  terminal: Terminal;
}

/** What a catalogue command does in a terminal beyond one call and one card. */
export interface Extension {
  flags?: Interfaces.FlagInput;
  examples?: string[];
  /** Adds what is not on the command line itself, before the input is validated. */
  readInput?(input: Input, flags: Record<string, unknown>, terminal: Terminal): Promise<Input>;
  /** Gives the result with no supervisor: if one of its flags is given, or none is known. */
  local?: { flags: string[]; run(input: Input, flags: Record<string, unknown>): Promise<unknown> };
  /** Gives a later state of the result, for a person to see in its place. */
  awaitLater?(result: unknown, client: Client): Promise<unknown>;
  /** Takes the place of the usual call when its flag is given, or always if it has none. Gives the exit status. */
  mode?: { flag?: string; run(invocation: Invocation): Promise<number> };
}
