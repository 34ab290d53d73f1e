import {
  type ChildWorkflowHandle,
  condition,
  isCancellation,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { WORKFLOW_TASK_TIMEOUT } from '../protocol/workflows/index.js';
import type { Inbox } from './inbox.js';
import { newsSignal } from './mailbox.js';
import { inheritedAttributes } from './visibility.js';

export interface Child<Input, Result> {
  workflow: (input: Input) => Promise<Result>;
  input: Input;
  /** Follows the parent's id, and must be new within the run. */
  idSuffix: string;
  summary: string;
}

/** Runs a child to its end. Only top-level workflows are signalled, so the parent passes the news on. */
export async function runChild<Input, Result>(inbox: Inbox, child: Child<Input, Result>): Promise<Result> {
  const handle: ChildWorkflowHandle<(input: Input) => Promise<Result>> = await startChild(child.workflow, {
    args: [child.input],
    workflowId: `${workflowInfo().workflowId}-${child.idSuffix}`,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    staticSummary: child.summary,
    typedSearchAttributes: inheritedAttributes(),
  });

  let ended = false;
  const markEnded = (): void => void (ended = true);
  handle.result().then(markEnded, markEnded);

  for (;;) {
    await condition(() => ended || inbox.hasNews);
    if (ended) return handle.result();
    await handle.signal(newsSignal, inbox.take()).catch((error: unknown) => {
      // Otherwise the child has just ended, and the parent reads the view next.
      if (isCancellation(error)) throw error;
    });
  }
}
