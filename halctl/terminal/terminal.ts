import type { Card, Cell } from '../../protocol/cards.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import type { Event } from '../../protocol/records/index.js';
import { drawCard } from './card.js';
import { drawEventLine } from './event-line.js';
import { drawCell, type Screen } from './text.js';

export interface Output {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

export function screenOf({ isTTY = false, columns }: Output, env: NodeJS.ProcessEnv = process.env): Screen {
  return {
    width: isTTY && columns ? columns : Infinity,
    colour: isTTY && !env.NO_COLOR && env.TERM !== 'dumb',
  };
}

/** Results go to stdout. Progress, warnings and errors go to stderr. */
export class Terminal {
  constructor(
    private readonly stdout: Output,
    private readonly stderr: Output,
    /** Aborts when stdout's reader is gone, as after `| head`. */
    readonly stdoutClosed: AbortSignal,
  ) {}

  print(cell: Cell): void {
    this.printLine(drawCell(cell, screenOf(this.stdout)));
  }

  printCard(card: Card): void {
    this.printLine(drawCard(card, screenOf(this.stdout)));
  }

  printEvent(event: Event): void {
    this.printLine(drawEventLine(event, screenOf(this.stdout)));
  }

  printJson(value: unknown): void {
    this.printLine(JSON.stringify(value));
  }

  printStderr(cell: Cell): void {
    this.stderr.write(`${drawCell(cell, screenOf(this.stderr))}\n`);
  }

  warn(text: string): void {
    this.printStderr({ text, tone: 'attention' });
  }

  private printLine(line: string): void {
    if (!this.stdoutClosed.aborted) this.stdout.write(`${line}\n`);
  }
}

let instance: Terminal | undefined;

export function processTerminal(): Terminal {
  instance ??= new Terminal(process.stdout, process.stderr, watchStdout());
  return instance;
}

function watchStdout(): AbortSignal {
  const closing = new AbortController();

  // Replaces oclif's listener, which throws and would interrupt the shutdown of `up` once its terminal is gone.
  process.stdout.removeAllListeners('error').on('error', (error) => {
    closing.abort();
    if (codeOf(error) === 'EPIPE') return;
    process.stderr.write(`Cannot write the output: ${messageOf(error)}\n`);
    process.exitCode = 1;
  });
  process.stderr.on('error', () => {});

  return closing.signal;
}
