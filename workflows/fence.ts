import type { FencingToken, RunHandle, RunView } from '../protocol/temporal/index.js';

export function fenceOf({ runId, generation, workflowId }: RunHandle, view: RunView): FencingToken {
  const { epoch, operatorActions, session } = view;
  return { runId, generation, workflowId, epoch, operatorActions, turnId: session?.turn?.id ?? null };
}

/** Whether what was decided on `fence` is still the thing to do. */
export function isStillCurrent(fence: FencingToken, view: RunView): boolean {
  const now = fenceOf(fence, view);
  const isFree = !view.over && view.holds.length === 0 && !view.message && !view.handover && !view.move;
  return (
    isFree &&
    now.epoch === fence.epoch &&
    now.operatorActions === fence.operatorActions &&
    now.turnId === fence.turnId
  );
}
