import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Pruning } from '../../../activities/index.js';

/** The most that one transaction deletes. */
export const ROWS_IN_A_STEP = 500;

type Pass = Iterator<number, void> | AsyncIterator<number, void>;

/** Each call goes on where the last one stopped, so a slow step cannot starve those after it. */
export function inSlices(sliceMs: number, begin: () => Pass): () => Promise<Pruning> {
  let pass: Pass | undefined;
  return async () => {
    const steps = (pass ??= begin());
    const deadline = performance.now() + sliceMs;
    let pruned = 0;
    for (let step = await steps.next(); !step.done; step = await steps.next()) {
      pruned += step.value;
      if (performance.now() >= deadline) return { pruned, hasMore: true };
      // So that the hub is not blocked.
      await nextTurn();
    }
    pass = undefined;
    return { pruned, hasMore: false };
  };
}
