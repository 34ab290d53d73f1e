import { continueAsNew, sleep } from '@temporalio/workflow';
import type { WorkflowHandle } from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { localStep, step } from '../steps.js';
import { showDetails } from '../visibility.js';

/** In seconds, and about five minutes in all: long enough for a trial that fails, and the way back. */
const WAITS = [...Array<number>(15).fill(1), ...Array<number>(28).fill(10)];

/** Brings one node after another to the supervisor's agent. The first that fails ends it. */
export async function upgrade(handle: WorkflowHandle): Promise<void> {
  do {
    const node = await localStep('Choose the next node').nextToUpgrade(handle);
    if (node === null) return;

    showDetails(`Upgrading ${node}.`);
    await awaitUpgrade(handle, node);
  } while (!historyIsLong());
  return continueAsNew<typeof upgrade>(handle);
}

async function awaitUpgrade(handle: WorkflowHandle, node: string): Promise<void> {
  for (const seconds of WAITS) {
    if (await step(`Ask ${node} how far it is`).advanceUpgrade(handle)) return;
    await sleep(seconds * 1000, { summary: `Let ${node} restart` });
  }
  await step(`${node} has not come back`).giveUpUpgrade(handle);
}
