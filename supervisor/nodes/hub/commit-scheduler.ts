import type { ReconnectStorm } from './reconnect-storm.js';

/** A commit of fewer events tells of a quiet fleet, which is never kept waiting. */
const BUSY_EVENTS = 8;
/** With this many waiting, a larger commit would save little. */
const FULL_EVENTS = 100;
const LONGEST_REST_MS = 20;
const REST_IN_STORM_MS = 500;

/**
 * Says when to commit: at the end of the event loop's turn, but under load only after a rest as long as the last commit.
 * Otherwise every turn would hold a commit, and each step of a workflow takes many turns.
 */
export class CommitScheduler {
  private waiting = 0;
  private last = { endedAt: -Infinity, restMs: 0 };
  private rest: NodeJS.Timeout | undefined;
  private isDue = false;

  constructor(
    private readonly commit: () => void,
    private readonly storm: Pick<ReconnectStorm, 'isActive'>,
  ) {}

  add(events: number): void {
    this.waiting += events;
    if (this.isDue) return;

    const leftMs = this.last.endedAt + this.restMs() - performance.now();
    if (leftMs >= 1) this.rest ??= setTimeout(() => this.commitSoon(), leftMs);
    else this.commitSoon();
  }

  private restMs(): number {
    if (this.storm.isActive) return REST_IN_STORM_MS;
    return this.waiting < FULL_EVENTS ? this.last.restMs : 0;
  }

  private commitSoon(): void {
    clearTimeout(this.rest);
    [this.rest, this.isDue] = [undefined, true];
    setImmediate(() => this.commitNow());
  }

  private commitNow(): void {
    const [isBusy, startedAt] = [this.waiting >= BUSY_EVENTS, performance.now()];
    [this.waiting, this.isDue] = [0, false];
    this.commit();

    const endedAt = performance.now();
    this.last = { endedAt, restMs: isBusy ? Math.min(endedAt - startedAt, LONGEST_REST_MS) : 0 };
  }
}
