import { workflowInfo } from '@temporalio/workflow';

/** A restarted worker replays the whole history, and has to do so well within a workflow task's time limit. */
const LONGEST_HISTORY = 1000;

/** Whether it is time to continue as new. No signal is lost on the way: the next execution begins by reading its view. */
export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength >= LONGEST_HISTORY;
}
