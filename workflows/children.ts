import { executeChild, workflowInfo } from '@temporalio/workflow';
import { type FencingToken, WORKFLOW_TASK_TIMEOUT } from '../protocol/temporal/index.js';
import { inheritedAttributes, toSummary } from './visibility.js';

/** Runs a child to its end, with a fence of its own, so that it gets the run's signals meanwhile. `number` must be new among its siblings. */
export async function runChild<Input extends { fence: FencingToken }, Result>(
  workflow: (input: Input) => Promise<Result>,
  { number, title }: { number: number; title: string },
  input: Input,
): Promise<Result> {
  const workflowId = `${workflowInfo().workflowId}-${workflow.name}-${number}`;
  return executeChild(workflow, {
    args: [{ ...input, fence: { ...input.fence, workflowId } }],
    workflowId,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    staticSummary: toSummary(title),
    typedSearchAttributes: inheritedAttributes(),
  });
}
