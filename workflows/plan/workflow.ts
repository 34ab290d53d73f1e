import { continueAsNew } from '@temporalio/workflow';
import { isFinished, type PlanView, readyTasks, type WorkflowHandle } from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { step, refusalOf } from '../steps.js';
import { showDetails } from '../visibility.js';

/** They are admitted in one transaction, which must not keep the supervisor from its other work. */
const STARTS_AT_ONCE = 25;

/** Starts each task the moment that its own parents are done. It remembers nothing, so it can continue as new at any point. */
export async function plan(handle: WorkflowHandle): Promise<void> {
  const mailbox = new Mailbox();

  do {
    const view = await mailbox.readView('Read the plan', (steps) => steps.readPlan(handle));
    if (view.over) return showDetails('The plan has ended.');
    await advance(view, handle, mailbox).catch((error: unknown) => mailbox.waitOut(refusalOf(error)));
  } while (!historyIsLong());

  return continueAsNew<typeof plan>(handle);
}

async function advance({ tasks }: PlanView, handle: WorkflowHandle, mailbox: Mailbox): Promise<unknown> {
  const ready = readyTasks(tasks).slice(0, STARTS_AT_ONCE);
  if (ready.length > 0) return step(`Start ${list(ready)}`).startTasks(handle, ready);
  if (isFinished(tasks)) return step('Record how the plan ended').finishPlan(handle);

  showDetails(`Waiting for ${list(tasks.filter(({ run }) => run === 'running').map(({ id }) => id))}.`);
  return mailbox.wait();
}

function list(ids: string[]): string {
  return ids.length > 10 ? `${ids.length} tasks` : ids.join(', ');
}
