/** A process that only wakes now and then to see if it may go on stays below this. */
const WORKING_CPU_SHARE = 0.02;

/** How long a session or a job has shown no sign of life, by a clock that stops while the machine sleeps. */
export class Pulse {
  private lastSignAt = performance.now();
  private cpu = { usedMs: 0, at: performance.now() };

  get quietMs(): number {
    return Math.max(0, performance.now() - this.lastSignAt);
  }

  /** `forMs` is a silence that was announced, such as a wait before a retry. */
  beat(forMs: number = 0): void {
    this.lastSignAt = performance.now() + forMs;
  }

  /** A tool that prints nothing is alive if its processes have been working since the last reading. */
  readCpu(usedMs: number): void {
    const at = performance.now();
    if (Math.abs(usedMs - this.cpu.usedMs) > Math.max(100, (at - this.cpu.at) * WORKING_CPU_SHARE))
      this.beat();
    this.cpu = { usedMs, at };
  }
}
