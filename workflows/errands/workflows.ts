// Workflows that have one thing to settle with a node, and wait for it if it is away.
import { continueAsNew, sleep } from '@temporalio/workflow';
import type { WorkflowHandle } from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { step, refusalOf } from '../steps.js';
import { showDetails } from '../visibility.js';

/** A remote that is down for a while must not cost the night. */
const PUSH_RETRY_MS = 5 * 60_000;

const RETRY_MS = 60_000;

type OnNode = WorkflowHandle & { node: string };

/** Pushes a milestone to its project's remote, so that it outlives its machine. */
export async function publish(
  input: OnNode & { project: string; commit: string },
): Promise<{ problem: string | null }> {
  const mailbox = new Mailbox();
  const title = `Push ${input.project} at ${input.commit} from ${input.node}`;
  do {
    const { problem, triesAgain } = await mailbox.step(title, (steps) => steps.pushMilestone(input));
    if (!triesAgain) return { problem };
    showDetails(problem ?? '');
    await sleep(PUSH_RETRY_MS, { summary: 'Wait for the remote' });
  } while (!historyIsLong());
  return continueAsNew<typeof publish>(input);
}

/** A `done` that came with a commit may be a person's, or only an earlier milestone's. */
export async function reportedDone(
  input: OnNode & { project: string },
): Promise<{ checkedBy: string | null }> {
  const title = `Ask ${input.node} whether git has only brought the done of a milestone`;
  const isKnown = await new Mailbox().step(title, (steps) => steps.recognizeDone(input));
  return {
    checkedBy: isKnown ? null : await step(`Start a run that checks ${input.project}`).startDoneCheck(input),
  };
}

/** For a call that needs a node's help, such as a delegation to another machine. */
export async function toolCall(
  input: WorkflowHandle & { tool: string; runId: string },
): Promise<{ ok: boolean }> {
  const title = `Carry out ${input.tool} for run ${input.runId}, and answer it`;
  return { ok: await new Mailbox().step(title, (steps) => steps.answerToolCall(input)) };
}

export async function restore(input: OnNode): Promise<{ runs: string[] }> {
  const title = `Ask ${input.node} what has happened since the backup`;
  const mailbox = new Mailbox();
  do {
    try {
      return { runs: await mailbox.step(title, (steps) => steps.resyncNode(input)) };
    } catch (error) {
      showDetails(refusalOf(error).explanation);
      await sleep(RETRY_MS, { summary: 'Try again' });
    }
  } while (!historyIsLong());
  return continueAsNew<typeof restore>(input);
}
