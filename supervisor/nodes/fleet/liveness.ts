/** A node whose socket has closed dials again within seconds, if it is there at all. */
const REDIAL_GRACE_MS = 10_000;

/**
 * Tells which nodes have been silent for too long. It counts ticks and reads no clock, so a supervisor
 * that was itself asleep or stalled blames no node for that time.
 */
export class Liveness {
  readonly tickMs: number;

  private readonly remainingMs = new Map<string, number>();

  constructor(private readonly timeoutMs: number) {
    this.tickMs = Math.min(1000, timeoutMs / 10);
  }

  expect(nodeId: string): void {
    this.remainingMs.set(nodeId, this.timeoutMs);
  }

  disconnected(nodeId: string): void {
    this.remainingMs.set(nodeId, Math.min(this.remainingMs.get(nodeId) ?? 0, REDIAL_GRACE_MS));
  }

  forget(nodeId: string): void {
    this.remainingMs.delete(nodeId);
  }

  /** Gives the nodes whose time is up. */
  tick(wasHeard: (nodeId: string) => boolean): string[] {
    for (const [nodeId, remaining] of this.remainingMs) {
      this.remainingMs.set(nodeId, wasHeard(nodeId) ? this.timeoutMs : remaining - this.tickMs);
    }
    return [...this.remainingMs].filter(([, remaining]) => remaining < 0).map(([nodeId]) => nodeId);
  }
}
