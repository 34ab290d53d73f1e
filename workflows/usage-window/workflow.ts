import { continueAsNew } from '@temporalio/workflow';
import type { WorkflowHandle } from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { Mailbox, type Timer } from '../mailbox.js';
import { step } from '../steps.js';
import { showDetails } from '../visibility.js';

const STAGGER: Timer = { milliseconds: 3000, summary: 'Wait before the next run' };
/** With no known end, the first run finds out for the others. */
const TRIAL: Timer = { milliseconds: 60_000, summary: 'See whether its call is refused' };
const QUIET: Timer = { milliseconds: 5 * 60_000, summary: 'See whether the limit comes back' };

/** Waits out a usage limit for all runs on one account, and then lets them go on one after another. */
export async function usageWindow(input: WorkflowHandle & { node: string; provider: string }): Promise<void> {
  const mailbox = new Mailbox();
  let isFirstRun = true;
  do {
    const { over, closedForMs, until, isKnown, nextRunId } = await mailbox.readView(
      'Read the usage limit',
      (steps) => steps.readUsageWindow(input),
    );
    if (over) return;

    if (closedForMs > 0) {
      const summary = isKnown ? `Wait until the limit ends at ${until}` : `Wait, and try again at ${until}`;
      showDetails(`${summary}.`);
      await mailbox.wait({ milliseconds: closedForMs, summary });
      isFirstRun = true;
    } else if (nextRunId !== null) {
      showDetails('Its runs go on, one after another.');
      await step(`Let run ${nextRunId} go on`).resumeAfterLimit(input, nextRunId);
      await mailbox.wait(isFirstRun && !isKnown ? TRIAL : STAGGER);
      isFirstRun = false;
    } else if (!(await mailbox.wait(QUIET))) {
      await step('Forget the limit: no call was refused again').forgetUsageWindow(input);
    }
  } while (!historyIsLong());
  return continueAsNew<typeof usageWindow>(input);
}
