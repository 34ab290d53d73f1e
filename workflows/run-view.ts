// How a run's workflows read it, and wait out its holds.
import { workflowInfo } from '@temporalio/workflow';
import type { RunHandle, RunView } from '../protocol/temporal/index.js';
import type { Mailbox, Timer } from './mailbox.js';

export async function readRun(
  mailbox: Mailbox,
  { runId, generation }: Omit<RunHandle, 'workflowId'>,
): Promise<RunView> {
  const { workflowId } = workflowInfo();
  return mailbox.readView('Read the run', (steps) => steps.readRun({ runId, generation, workflowId }));
}

/** Gives the view once nothing holds the run, or the run is over. */
export async function waitUntilFree(mailbox: Mailbox, handle: RunHandle): Promise<RunView> {
  for (;;) {
    const view = await readRun(mailbox, handle);
    if (view.over || view.holds.length === 0) return view;
    await mailbox.wait();
  }
}

/** Gives the view once it `matches`, the run is over, or the time is up. The clock stops while the run is held. */
export async function waitUntil(
  mailbox: Mailbox,
  handle: RunHandle,
  matches: (view: RunView) => boolean,
  timer: Timer,
): Promise<RunView> {
  for (let remaining = timer.milliseconds; ;) {
    const view = await waitUntilFree(mailbox, handle);
    if (view.over || matches(view) || remaining <= 0) return view;

    const since = Date.now();
    const isSignalled = await mailbox.wait({ ...timer, milliseconds: remaining });
    remaining = isSignalled ? remaining - (Date.now() - since) : 0;
  }
}
