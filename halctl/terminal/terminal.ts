import type { Card, Cell } from '../../protocol/cards.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import type { Event } from '../../protocol/records.js';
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

/** Results go to standard output. What is told along the way goes to standard error. */
export class Terminal {
  constructor(
    private readonly stdout: Output,
    private readonly stderr: Output,
    /** Aborts when nobody reads the results any more, as after `| head`. */
    readonly closed: AbortSignal,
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

  tell(cell: Cell): void {
    this.stderr.write(`${drawCell(cell, screenOf(this.stderr))}\n`);
  }

  warn(text: string): void {
    this.tell({ text, tone: 'attention' });
  }

  private printLine(line: string): void {
    if (!this.closed.aborted) this.stdout.write(`${line}\n`);
  }
}

let ownTerminal: Terminal | undefined;

export function processTerminal(): Terminal {
  ownTerminal ??= new Terminal(process.stdout, process.stderr, watchForClosing());
  return ownTerminal;
}

function watchForClosing(): AbortSignal {
  const closing = new AbortController();

  // oclif's own listener throws, which would cut `up` short when its terminal is gone.
  process.stdout.removeAllListeners('error').on('error', (error) => {
    closing.abort();
    if (codeOf(error) === 'EPIPE') return;
    process.stderr.write(`Cannot write the output: ${messageOf(error)}\n`);
    process.exitCode = 1;
  });
  process.stderr.on('error', () => {});

  return closing.signal;
}
