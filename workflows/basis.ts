import type { Basis, RunHandle, RunView } from '../protocol/workflows.js';

export function basisOf({ runId, generation }: RunHandle, view: RunView): Basis {
  return {
    runId,
    generation,
    epoch: view.epoch,
    touches: view.touches,
    turnId: view.session?.turn?.id ?? null,
  };
}

/** Whether what was decided on `basis` is still the thing to do. */
export function stillStands(basis: Basis, view: RunView): boolean {
  const now = basisOf(basis, view);
  const isFree = !view.over && view.holds.length === 0 && !view.message && !view.handover && !view.move;
  return isFree && now.epoch === basis.epoch && now.touches === basis.touches && now.turnId === basis.turnId;
}
