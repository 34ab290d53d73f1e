import { awakeMs } from './awake-clock.js';

/** The share of a CPU that counts as work. A process that only polls stays below it. */
const WORKING_CPU_SHARE = 0.02;

/** Measures how long a session or a job has been inactive, on a clock that stops while the machine sleeps. */
export class ActivityClock {
  private lastActivityAt = awakeMs();
  private cpu = { usedMs: 0, at: awakeMs() };

  get quietMs(): number {
    return Math.max(0, awakeMs() - this.lastActivityAt);
  }

  /** Records activity. `forMs` excuses an expected silence, such as the wait before a retry. */
  beat(forMs: number = 0): void {
    this.lastActivityAt = awakeMs() + forMs;
  }

  /** Counts CPU use since the last call as activity, so that a tool that prints nothing is not seen as stalled. */
  recordCpuTime(usedMs: number): void {
    const at = awakeMs();
    if (Math.abs(usedMs - this.cpu.usedMs) > Math.max(100, (at - this.cpu.at) * WORKING_CPU_SHARE))
      this.beat();
    this.cpu = { usedMs, at };
  }
}
