import { step } from '../steps.js';

/** Started by a Schedule. Each node that finds something to mend gets a `provision` workflow of its own. */
export async function environmentChecks(): Promise<{ nodes: number }> {
  const summary = 'Tell every connected node to check its environments';
  return { nodes: await step(summary).orderEnvironmentChecks() };
}
