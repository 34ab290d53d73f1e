import { pause } from './waiting.js';

/** Waits for `work`, but throws what `late` gives once the time is up. The work itself goes on. */
export async function withTimeLimit<Value>(
  work: Promise<Value>,
  milliseconds: number,
  late: () => Error,
): Promise<Value> {
  const settled = new AbortController();
  const expiry = pause(milliseconds, settled.signal).then(() => Promise.reject(late()));
  try {
    return await Promise.race([work, expiry]);
  } finally {
    settled.abort();
  }
}
