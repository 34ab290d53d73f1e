import type { Pruning } from '../../activities/index.js';
import { step } from '../steps.js';

/** What is left after this many steps waits for the next time. */
const MOST_STEPS = 100;

/** Started by a Schedule. */
export async function retention(): Promise<{ events: number; records: number; runs: number }> {
  return {
    events: await repeat(() => step('Prune old events').pruneEvents()),
    records: await repeat(() => step('Prune old records').pruneRecords()),
    runs: await repeat(() => step("Prune old runs' snapshots").pruneSnapshots()),
  };
}

async function repeat(prune: () => Promise<Pruning>): Promise<number> {
  let total = 0;
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const { pruned, hasMore } = await prune();
    total += pruned;
    if (!hasMore) break;
  }
  return total;
}

/** Started by a Schedule, once a day. */
export async function digest(): Promise<{ sent: boolean }> {
  return { sent: await step('Send the daily digest').postDigest() };
}

/** Started by a Schedule, so that a monitor elsewhere notices when the supervisor is down. */
export async function ping(): Promise<{ arrived: boolean }> {
  return { arrived: await step('Call ping_url').ping() };
}

/** Started by a Schedule. Each node that finds something to mend gets a `provision` workflow of its own. */
export async function environmentChecks(): Promise<{ nodes: number }> {
  const summary = 'Tell every connected node to check its environments';
  return { nodes: await step(summary).orderEnvironmentChecks() };
}
