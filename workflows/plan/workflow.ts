import { continueAsNew } from '@temporalio/workflow';
import {
  escapeMarkdown,
  isFinished,
  type PlanView,
  readyTasks,
  type WorkflowHandle,
} from '../../protocol/workflows/index.js';
import { activities, reads, refusalOf } from '../activities.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { showDetails } from '../visibility.js';

/** They are admitted in one transaction, which must not keep the supervisor from its other work. */
const STARTS_AT_ONCE = 25;
/** Temporal limits a summary to 400 bytes. */
const LONGEST_LIST = 90;

/** Starts each task the moment that its own parents are done. It remembers nothing, so it can continue as new at any point. */
export async function plan(handle: WorkflowHandle): Promise<void> {
  const mailbox = new Mailbox<PlanView>({
    name: 'the plan',
    read: (summary) => reads.readPlan.executeWithOptions({ summary }, [handle]),
  });

  do {
    const view = await mailbox.read();
    if (view.over) return showDetails('The plan has ended.');
    await step(view, handle, mailbox).catch((error: unknown) => mailbox.waitOut(refusalOf(error)));
  } while (!historyIsLong());

  return continueAsNew<typeof plan>(handle);
}

async function step(
  { tasks }: PlanView,
  handle: WorkflowHandle,
  mailbox: Mailbox<PlanView>,
): Promise<unknown> {
  const ready = readyTasks(tasks).slice(0, STARTS_AT_ONCE);
  if (ready.length > 0)
    return activities.startTasks.executeWithOptions({ summary: `Start ${escapeMarkdown(list(ready))}` }, [
      handle,
      ready,
    ]);
  if (isFinished(tasks))
    return activities.finishPlan.executeWithOptions({ summary: 'Record how the plan ended' }, [handle]);

  showDetails(`Waiting for ${list(tasks.filter(({ run }) => run === 'running').map(({ id }) => id))}.`);
  return mailbox.wait();
}

function list(ids: string[]): string {
  const text = ids.join(', ');
  return text.length > LONGEST_LIST ? `${ids.length} tasks` : text;
}
