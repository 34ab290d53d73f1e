/**
 * Gives `work` a signal that aborts with `outer`, or when the time is up: `withTimeLimit` would not cancel it.
 * On Node 20, `AbortSignal.any` lets an `AbortSignal.timeout` be garbage-collected, which then never fires.
 */
export async function withDeadline<Value>(
  outer: AbortSignal,
  milliseconds: number,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const inner = new AbortController();
  const abort = (): void => inner.abort();
  const timer = setTimeout(abort, milliseconds);
  outer.addEventListener('abort', abort);
  if (outer.aborted) abort();

  try {
    return await work(inner.signal);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener('abort', abort);
  }
}
