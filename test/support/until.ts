import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 90_000;

/** Waits for a condition and gives its truthy value. A probe that throws counts as not yet. */
export async function until<Value>(
  what: string,
  probe: () => Value | Promise<Value>,
  explain?: () => string | Promise<string>,
): Promise<NonNullable<Exclude<Value, false>>>;
export async function until(what: string, probe: () => unknown, explain = (): unknown => '') {
  const deadline = performance.now() + TIMEOUT_MS;
  let lastError = '';
  while (performance.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = String(error);
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}. ${lastError}\n${String(await explain())}`);
}

/** Something that a test opens by hand, to hold a model's answer until then. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
