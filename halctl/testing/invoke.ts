import { CATALOGUE, type Command } from '../../protocol/commands/index.js';
import { parseAndExecute } from '../catalogue/execute.js';
import type { Timeouts } from '../client/client.js';
import { printError } from '../errors.js';
import { Terminal } from '../terminal/terminal.js';

const TEST_TIMEOUTS: Timeouts = { responseMs: 5000, firstRetryMs: 1, maxOutageMs: 5000 };

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Options {
  catalogue?: Command[];
  timeouts?: Partial<Timeouts>;
  /** Stops reading after so many lines, as `head` does. */
  head?: number;
}

/** Runs a catalogue command in this process, with its output in a pipe. */
export async function invoke(
  url: string,
  [name, ...argv]: string[],
  options: Options = {},
): Promise<Outcome> {
  const { catalogue = CATALOGUE, head = Infinity } = options;
  const command = catalogue.find((candidate) => candidate.name === name);
  if (!command) throw new Error(`No command ${name}`);

  const stdout: string[] = [];
  const stderr: string[] = [];
  const reader = new AbortController();
  const terminal = new Terminal(
    { write: (line) => stdout.push(line) >= head && reader.abort() },
    { write: (line) => stderr.push(line) },
    reader.signal,
  );

  const timeouts = { ...TEST_TIMEOUTS, ...options.timeouts };
  const status = await parseAndExecute(
    command,
    ['--url', url, '--token', 'secret', ...argv],
    terminal,
    timeouts,
  ).catch((error: unknown) => printError(error, terminal, argv.includes('--json')));
  return { status, stdout: stdout.join(''), stderr: stderr.join('') };
}
