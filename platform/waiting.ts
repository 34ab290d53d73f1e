import { setTimeout as sleep } from 'node:timers/promises';
import { type Backoff, exponentialMs } from '../protocol/temporal/index.js';

/** Node fires a timer that is longer than this at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Sleeps, and returns early without an error when the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.min(milliseconds, MAX_TIMER_MS), undefined, { signal }).catch(() => {});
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
  const deadline = performance.now() + timeoutMs;
  while (!signal?.aborted) {
    const value = await probe();
    if (value) return value;
    if (performance.now() >= deadline) break;
    await pause(intervalMs, signal);
  }
  return undefined;
}

/** Exponential backoff up to a ceiling. Half of the delay is jitter, so that a fleet does not retry in step. */
export function backoffMs(failures: number, backoff: Backoff, random: () => number = Math.random): number {
  return (exponentialMs(failures, backoff) * (1 + random())) / 2;
}
