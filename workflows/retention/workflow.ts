import type { Pruning } from '../../activities/index.js';
import { step } from '../steps.js';

/** What is left after this many steps waits for the next time. */
const MOST_STEPS = 100;

/** Started by a Schedule. */
export async function retention(): Promise<{ events: number; runs: number }> {
  return {
    events: await repeat(() => step('Prune old events').pruneEvents()),
    runs: await repeat(() => step("Prune old runs' snapshots").pruneSnapshots()),
  };
}

async function repeat(step: () => Promise<Pruning>): Promise<number> {
  let total = 0;
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const { pruned, hasMore } = await step();
    total += pruned;
    if (!hasMore) break;
  }
  return total;
}
