import { setTimeout as sleep } from 'node:timers/promises';

/** HAL_TEST_WAIT_SEC shortens the wait for a test that is known to fail. */
const TIMEOUT_MS = 1000 * Number(process.env.HAL_TEST_WAIT_SEC ?? 90);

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
