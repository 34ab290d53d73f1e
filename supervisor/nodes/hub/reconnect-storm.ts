import { EventEmitter } from 'node:events';

const CONNECTIONS = 20;
const WITHIN_MS = 1000;
/** Nodes that never stop dialling must not hold up the rest for ever. */
const LONGEST_MS = 15_000;
/** A crowd that follows another sooner than this is the same one. */
const APART_MS = 60_000;

/**
 * Tells when a fleet dials all at once, as after a restart. Node.js accepts one connection in each turn of its event
 * loop, so whatever else would make those turns long gives way meanwhile.
 */
export class Crowd {
  readonly changes = new EventEmitter<{ came: []; passed: [] }>();
  isAtDoor = false;

  private connectedAt: number[] = [];
  private cameAt = -Infinity;
  private seenAt = -Infinity;
  private lull: NodeJS.Timeout | undefined;

  noteConnection(): void {
    const now = performance.now();
    this.connectedAt = [...this.connectedAt, now].slice(-CONNECTIONS);
    if (now - (this.connectedAt.at(-CONNECTIONS) ?? -Infinity) >= WITHIN_MS) return;

    if (now - this.seenAt > APART_MS) this.cameAt = now;
    this.seenAt = now;
    this.set(now - this.cameAt < LONGEST_MS);
    clearTimeout(this.lull);
    this.lull = setTimeout(() => this.set(false), WITHIN_MS).unref();
  }

  private set(isAtDoor: boolean): void {
    if (isAtDoor === this.isAtDoor) return;
    this.isAtDoor = isAtDoor;
    this.changes.emit(isAtDoor ? 'came' : 'passed');
  }
}
