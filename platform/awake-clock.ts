// Time that passes only while the machine is awake. Node's own clock and timers stop in sleep on Linux, but not on macOS.

const TICK_MS = 1000;
/** A longer silence between two readings means that this process did not run. */
const LONGEST_GAP_MS = 5000;
/** Node fires a timer that is longer than this at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

let lastReading: number | undefined;
let sleptMs = 0;

/** Makes `awakeMs` leave out sleep, which shows as a gap between ticks. A daemon calls it once. */
export function watchForSleep(): void {
  lastReading = performance.now();
  setInterval(awakeMs, TICK_MS).unref();
}

/** Like `performance.now()`. Each reading looks for a gap itself, as after waking it may come before the tick. */
export function awakeMs(): number {
  const now = performance.now();
  if (lastReading !== undefined) {
    if (now - lastReading > LONGEST_GAP_MS) sleptMs += now - lastReading - TICK_MS;
    lastReading = now;
  }
  return now - sleptMs;
}

/** Like `setTimeout`, and returns the function that cancels it. */
export function setAwakeTimeout(
  callback: () => void,
  milliseconds: number,
  { keepsAlive = true }: { keepsAlive?: boolean } = {},
): () => void {
  const deadline = awakeMs() + milliseconds;
  let timer: NodeJS.Timeout;
  function arm(forMs: number): void {
    timer = setTimeout(check, Math.min(forMs, MAX_TIMER_MS));
    if (!keepsAlive) timer.unref();
  }
  function check(): void {
    const leftMs = deadline - awakeMs();
    if (leftMs >= 1) arm(leftMs);
    else callback();
  }
  arm(Math.max(0, milliseconds));
  return () => clearTimeout(timer);
}

/** Like `AbortSignal.timeout`. */
export function timeoutSignal(milliseconds: number): AbortSignal {
  const limit = new AbortController();
  const abort = (): void => limit.abort(new DOMException('The time limit has passed.', 'TimeoutError'));
  setAwakeTimeout(abort, milliseconds, { keepsAlive: false });
  return limit.signal;
}
