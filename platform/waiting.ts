import { type Backoff, exponentialMs } from '../protocol/temporal/index.js';
import { awakeMs, setAwakeTimeout } from './awake-clock.js';

/** Waits for that much waking time, and returns early without an error when the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return;
  await new Promise<void>((resolve) => {
    const cancel = setAwakeTimeout(end, milliseconds);
    function end(): void {
      cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    }
    signal?.addEventListener('abort', end);
  });
}

/** Waits for `work`, or throws `timeoutError()` when the time is up. Only work that takes the signal is then cancelled. */
export async function withTimeLimit<Value>(
  work: Promise<Value> | ((signal: AbortSignal) => Promise<Value>),
  milliseconds: number,
  timeoutError: () => Error,
): Promise<Value> {
  const settled = new AbortController();
  const working = typeof work === 'function' ? work(settled.signal) : work;
  const expiry = pause(milliseconds, settled.signal).then(() => Promise.reject(timeoutError()));
  return Promise.race([working, expiry]).finally(() => settled.abort());
}

/** Polls until `probe` returns a truthy value. Returns undefined on timeout or abort. */
export async function pollFor<Value>(
  probe: () => Value | Promise<Value>,
  { timeoutMs, intervalMs = 50, signal }: { timeoutMs: number; intervalMs?: number; signal?: AbortSignal },
): Promise<Value | undefined> {
  const deadline = awakeMs() + timeoutMs;
  while (!signal?.aborted) {
    const value = await probe();
    if (value) return value;
    if (awakeMs() >= deadline) break;
    await pause(intervalMs, signal);
  }
  return undefined;
}

/** Exponential backoff up to a ceiling. Half of the delay is jitter, so that a fleet does not retry in step. */
export function backoffMs(failures: number, backoff: Backoff, random: () => number = Math.random): number {
  return (exponentialMs(failures, backoff) * (1 + random())) / 2;
}
