import { setTimeout as sleep } from 'node:timers/promises';

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Sleeps, and returns early without an error when the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.min(milliseconds, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
}

/** Asks again and again until the answer is truthy. Gives undefined if time runs out or the signal aborts. */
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

/** Doubles with each failure up to a ceiling. Half of it is random, so that a fleet does not retry in step. */
export function backoffMs(
  failures: number,
  { firstMs, ceilingMs }: { firstMs: number; ceilingMs: number },
  random: () => number = Math.random,
): number {
  return (Math.min(ceilingMs, firstMs * 2 ** failures) * (1 + random())) / 2;
}
