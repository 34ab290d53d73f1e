import { Mutex } from 'async-mutex';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';

/** Runs a session's operations one at a time, in order. */
export class SessionQueue {
  private readonly mutex = new Mutex();
  private isClosed = false;
  private lastError = '';

  constructor(
    private readonly sessionId: string,
    private readonly warn: (message: string) => void,
  ) {}

  async run<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    return this.mutex.runExclusive(() => {
      if (this.isClosed) throw new HalError('superseded', `Session ${this.sessionId} has ended.`);
      return work();
    });
  }

  runInBackground(work: () => void | Promise<void>): void {
    this.run(work).catch(this.logError);
  }

  /** Refuses all work that has not begun. */
  close(): void {
    this.isClosed = true;
  }

  /** Runs after the current operation, even though the queue is closed. */
  async runLast(work: () => Promise<void>): Promise<void> {
    await this.mutex.runExclusive(work);
  }

  /** Logs a background failure. Skips transient errors and immediate repeats. */
  readonly logError = (error: unknown): void => {
    const message = messageOf(error);
    if (
      codeOf(error) === 'superseded' ||
      codeOf(error) === 'harness_restarting' ||
      message === this.lastError
    )
      return;
    this.lastError = message;
    this.warn(`Trouble with a session: ${message}`);
  };
}
