import type { ReconnectStorm } from './reconnect-storm.js';

/** After a commit of fewer events the fleet counts as quiet, and the next commit is not delayed. */
const BUSY_EVENTS = 8;
/** With this many waiting, a larger commit would save little. */
const FULL_EVENTS = 100;
const MAX_DELAY_MS = 20;
const STORM_DELAY_MS = 500;

/**
 * Says when to commit: at the end of the event loop's turn, but under load only after a delay as long as the last commit.
 * Otherwise every turn would hold a commit, and each step of a workflow takes many turns.
 */
export class CommitScheduler {
  private waiting = 0;
  private last = { endedAt: -Infinity, delayMs: 0 };
  private timer: NodeJS.Timeout | undefined;
  private isDue = false;

  constructor(
    private readonly commit: () => void,
    private readonly storm: Pick<ReconnectStorm, 'isActive'>,
  ) {}

  add(events: number): void {
    this.waiting += events;
    if (this.isDue) return;

    const leftMs = this.last.endedAt + this.delayMs() - performance.now();
    if (leftMs >= 1) this.timer ??= setTimeout(() => this.commitSoon(), leftMs);
    else this.commitSoon();
  }

  private delayMs(): number {
    if (this.storm.isActive) return STORM_DELAY_MS;
    return this.waiting < FULL_EVENTS ? this.last.delayMs : 0;
  }

  private commitSoon(): void {
    clearTimeout(this.timer);
    [this.timer, this.isDue] = [undefined, true];
    setImmediate(() => this.commitNow());
  }

  private commitNow(): void {
    const [isBusy, startedAt] = [this.waiting >= BUSY_EVENTS, performance.now()];
    [this.waiting, this.isDue] = [0, false];
    this.commit();

    const endedAt = performance.now();
    this.last = { endedAt, delayMs: isBusy ? Math.min(endedAt - startedAt, MAX_DELAY_MS) : 0 };
  }
}
