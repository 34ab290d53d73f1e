import { HalError } from '../../protocol/errors.js';

export function interruptedError(): HalError {
  return new HalError('superseded', 'Hal has interrupted the turn.');
}

/** While a turn is being interrupted, it may begin no tool and no model call, and those that wait for Hal fail. */
export class Interruption {
  private readonly waiting = new Set<() => void>();
  private depth = 0;

  get isActive(): boolean {
    return this.depth > 0;
  }

  async during(interrupt: () => Promise<void>): Promise<void> {
    this.depth++;
    for (const refuse of this.waiting) refuse();
    await interrupt().finally(() => this.depth--);
  }

  /** Answers a call of the session, unless an interrupt comes first. */
  async guard<Value>(answer: () => Promise<Value>): Promise<Value> {
    if (this.isActive) throw interruptedError();
    return new Promise((resolve, reject) => {
      const refuse = (): void => reject(interruptedError());
      this.waiting.add(refuse);
      void answer()
        .then(resolve, reject)
        .finally(() => this.waiting.delete(refuse));
    });
  }
}
