import { CATALOGUE, type Command } from '../../protocol/commands/index.js';
import { runTyped } from '../catalogue/typed.js';
import type { Timing } from '../client/client.js';
import { reportFailure } from '../failure.js';
import { Terminal } from '../terminal/terminal.js';

const QUICK: Timing = { answerMs: 5000, firstRetryMs: 1, outageMs: 5000 };

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Options {
  catalogue?: Command[];
  timing?: Partial<Timing>;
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

  const timing = { ...QUICK, ...options.timing };
  const status = await runTyped(
    command,
    ['--url', url, '--token', 'secret', ...argv],
    terminal,
    timing,
  ).catch((error: unknown) => reportFailure(error, terminal, argv.includes('--json')));
  return { status, stdout: stdout.join(''), stderr: stderr.join('') };
}
