import { defaultGrpcRetryOptions, type GrpcRetryOptions } from '@temporalio/client';
import { pause } from '../../../platform/waiting.js';

/** The default retries outlast a call's deadline, which then hides why it failed. Every caller tries again anyway. */
const FEW = defaultGrpcRetryOptions({ maxAttempts: 4 });

/** The retries of one connection. One that falls due after the connection is closed would crash the process. */
export class Retries {
  private isEnding = false;
  private lastDueAt = 0;

  readonly options: GrpcRetryOptions = {
    retryableDecider: (attempt, status) => !this.isEnding && FEW.retryableDecider(attempt, status),
    delayFunction: (attempt, status) => {
      const delayMs = FEW.delayFunction(attempt, status);
      this.lastDueAt = Math.max(this.lastDueAt, performance.now() + delayMs);
      return delayMs;
    },
  };

  /** Resolves when no retry is to come. */
  async end(): Promise<void> {
    this.isEnding = true;
    // Timers may fire a millisecond or two apart from the clock.
    await pause(Math.max(0, this.lastDueAt - performance.now()) + 5);
  }
}
