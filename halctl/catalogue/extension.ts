import type { Interfaces } from '@oclif/core';
import type { Client } from '../client/client.js';
import type { Input } from '../../protocol/commands/index.js';
import type { Terminal } from '../terminal/terminal.js';

export interface CommandContext {
  input: Input;
  /** All parsed flags, including the extension's. */
  flags: Record<string, unknown>;
  json: boolean;
  client: Client;
  terminal: Terminal;
}

/** What halctl adds to a catalogue command, which by default makes one API call and prints one card. */
export interface CommandExtension {
  flags?: Interfaces.FlagInput;
  examples?: string[];
  /** Adds input from outside the command line, such as a file. Runs before validation. */
  readInput?(input: Input, flags: Record<string, unknown>, terminal: Terminal): Promise<Input>;
  /** Computes the result on this machine. Used if one of its `flags` is given, or no supervisor is known. */
  local?: { flags: string[]; run(input: Input, flags: Record<string, unknown>): Promise<unknown> };
  /** Fetches a newer result to print instead. Not used with --json. */
  refreshResult?(result: unknown, client: Client): Promise<unknown>;
  /** Replaces the default behaviour when `flag` is given, or always if there is no `flag`. Returns the exit status. */
  override?: { flag?: string; run(invocation: CommandContext): Promise<number> };
}
