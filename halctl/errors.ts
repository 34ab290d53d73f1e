import { explainError } from '../platform/file-errors.js';
import { type ErrorBody, HalError } from '../protocol/errors.js';
import type { Terminal } from './terminal/terminal.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, unreachable: 3 } as const;

/** An error with an exit status. Unlike HalError it keeps `body` unchanged, even with a newer version's error code. */
export class CommandError extends Error {
  constructor(
    readonly body: ErrorBody,
    readonly exitStatus: number,
  ) {
    super(body.message);
  }

  static from(error: unknown): CommandError {
    if (error instanceof CommandError) return error;
    const body = explainError(error).toBody();
    return new CommandError(body, body.code === 'unreachable' ? EXIT.unreachable : EXIT.failed);
  }

  get retryable(): boolean {
    return HalError.fromBody(this.body).retryable;
  }
}

export function usageError(message: string, hint: string): CommandError {
  return new CommandError({ code: 'bad_request', message, hint }, EXIT.usage);
}

export function printError(error: unknown, terminal: Terminal, json: boolean): number {
  const { body, exitStatus } = CommandError.from(error);

  if (json) {
    terminal.printJson({ error: body });
  } else {
    terminal.printStderr({ text: body.message, tone: 'bad' });
    if (body.hint) terminal.printStderr(body.hint);
  }
  return exitStatus;
}
