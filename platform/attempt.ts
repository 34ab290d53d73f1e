/** The result of `work`, or undefined if it throws. For a failure whose reason does not matter. */
export function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
