import { type ErrorBody, HalError } from '../protocol/errors.js';
import type { Terminal } from './terminal/terminal.js';

export const EXIT = { fine: 0, refused: 1, usage: 2, unreachable: 3 } as const;

/** An error with its own exit status. Its body is passed on as it is, even with a code of a newer version. */
export class Failure extends Error {
  constructor(
    readonly body: ErrorBody,
    readonly exitStatus: number,
  ) {
    super(body.message);
  }

  static from(error: unknown): Failure {
    if (error instanceof Failure) return error;
    const body = HalError.from(error).toBody();
    return new Failure(body, body.code === 'unreachable' ? EXIT.unreachable : EXIT.refused);
  }

  get retryable(): boolean {
    return HalError.fromBody(this.body).retryable;
  }
}

export function usageFailure(message: string, hint: string): Failure {
  return new Failure({ code: 'bad_request', message, hint }, EXIT.usage);
}

/** Prints the cause and the fix, and gives the exit status. */
export function reportFailure(error: unknown, terminal: Terminal, json: boolean): number {
  const { body, exitStatus } = Failure.from(error);

  if (json) {
    terminal.printJson({ error: body });
  } else {
    terminal.tell({ text: body.message, tone: 'bad' });
    if (body.hint) terminal.tell(body.hint);
  }
  return exitStatus;
}
