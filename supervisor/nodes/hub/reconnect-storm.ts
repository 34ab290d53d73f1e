const CONNECTIONS = 20;
const WITHIN_MS = 1000;
/** Nodes that never stop dialling must not hold up the rest for ever. */
const LONGEST_MS = 15_000;
/** A storm that follows another sooner than this is the same one. */
const APART_MS = 60_000;

/**
 * Tells when a fleet dials all at once, as after a restart. Node.js accepts one connection in each turn of its event
 * loop, so whatever else would make those turns long gives way meanwhile.
 */
export class ReconnectStorm {
  isActive = false;

  private connectedAt: number[] = [];
  private startedAt = -Infinity;
  private seenAt = -Infinity;
  private endTimer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: (isActive: boolean) => void) {}

  noteConnection(): void {
    const now = performance.now();
    this.connectedAt = [...this.connectedAt, now].slice(-CONNECTIONS);
    if (now - (this.connectedAt.at(-CONNECTIONS) ?? -Infinity) >= WITHIN_MS) return;

    if (now - this.seenAt > APART_MS) this.startedAt = now;
    this.seenAt = now;
    this.set(now - this.startedAt < LONGEST_MS);
    clearTimeout(this.endTimer);
    this.endTimer = setTimeout(() => this.set(false), WITHIN_MS).unref();
  }

  private set(isActive: boolean): void {
    if (isActive === this.isActive) return;
    this.isActive = isActive;
    this.onChange(isActive);
  }
}
