import { Mutex } from 'async-mutex';

/** Runs the work of one key in the order of its arrival, and that of different keys side by side. */
export class KeyedMutex {
  private readonly locks = new Map<string, Mutex>();

  async runExclusive<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
    const lock = this.locks.get(key) ?? new Mutex();
    this.locks.set(key, lock);
    try {
      return await lock.runExclusive(work);
    } finally {
      if (!lock.isLocked()) this.locks.delete(key);
    }
  }
}
