import { setTimeout as sleep } from 'node:timers/promises';

/** Node fires a timer that is longer than this at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Sleeps, and returns early without an error when the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.min(milliseconds, MAX_TIMER_MS), undefined, { signal }).catch(() => {});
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
export function backoffMs(
  failures: number,
  { firstMs, ceilingMs }: { firstMs: number; ceilingMs: number },
  random: () => number = Math.random,
): number {
  return (Math.min(ceilingMs, firstMs * 2 ** failures) * (1 + random())) / 2;
}
