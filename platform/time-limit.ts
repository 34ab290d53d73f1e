import { pause } from './waiting.js';

/** Waits for `work`, or throws `timeoutError()` when the time is up. The work is not cancelled. */
export async function withTimeLimit<Value>(
  work: Promise<Value>,
  milliseconds: number,
  timeoutError: () => Error,
): Promise<Value> {
  const settled = new AbortController();
  const expiry = pause(milliseconds, settled.signal).then(() => Promise.reject(timeoutError()));
  try {
    return await Promise.race([work, expiry]);
  } finally {
    settled.abort();
  }
}
