import type { Boot } from '../../../platform/boot.js';
import { OPEN_END, type TimeSpan } from './attribution.js';
import type { OwnershipRecord } from './record.js';

/** Knows when only a person can have written to a checkout, although a turn or a job is recorded as its writer. */
export class IdleTimes {
  private readonly byWriter = new Map<string, () => TimeSpan[]>();

  constructor(readonly boot: Boot) {}

  follow(writerKey: string, idleSoFar: () => TimeSpan[]): void {
    this.byWriter.set(writerKey, idleSoFar);
  }

  forget(writerKey: string): void {
    this.byWriter.delete(writerKey);
  }

  /** Nothing if there are several, as another may have been at work. */
  ofSoleWriter({ writers }: OwnershipRecord): TimeSpan[] {
    const [key = '', ...others] = writers.keys();
    return others.length === 0 ? (this.byWriter.get(key)?.() ?? []) : [];
  }

  /** No turn and no job outlives a restart of the machine. */
  sinceReboot({ writers, lookedAt }: OwnershipRecord): TimeSpan[] {
    const { id, at } = this.boot;
    const areAllGone = [...writers.values()].every(({ bootId = id }) => bootId !== id);
    return writers.size > 0 && areAllGone && lookedAt < at ? [[at, OPEN_END]] : [];
  }
}
