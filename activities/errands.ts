// The steps of the workflows that have one thing to settle with a node. Each ends its workflow when that is done.
import type { WorkflowHandle } from '../protocol/temporal/index.js';

export interface ErrandActivities {
  /** Gives whether the call has succeeded. */
  answerToolCall(handle: WorkflowHandle): Promise<boolean>;
  pushMilestone(handle: WorkflowHandle): Promise<{ problem: string | null; triesAgain: boolean }>;
  /** Gives whether git has only brought the done of a milestone. */
  recognizeDone(handle: WorkflowHandle): Promise<boolean>;
  /** Gives the run's id, or null if one is checking already. */
  startDoneCheck(handle: WorkflowHandle): Promise<string | null>;
  /** Gives the runs that the node has told of. */
  resyncNode(handle: WorkflowHandle): Promise<string[]>;
}
