import { nodeDrainCommand, type RunMove } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type CommandHandler, prepareThenHandle } from '../../core/index.js';
import { requireNode } from '../../nodes/index.js';
import type { OrchestrationServices } from '../../orchestration/index.js';
import type { StoredRun } from '../../runs/index.js';

export function drainHandler({ fleet, nodes, runs, moves, plans }: OrchestrationServices): CommandHandler {
  const { table, placement, lifecycle } = runs;

  /** Gives a function to call in the command's transaction. A run that cannot move does not stop the others. */
  async function prepareDeparture(run: StoredRun, force: boolean): Promise<() => RunMove> {
    const staying = (detail: string) => (): RunMove => ({
      runId: run.id,
      project: run.project,
      to: null,
      detail: `It stays. ${detail}`,
    });
    const first = placement.elsewhere(run);
    if (!first) return staying('No other node with the project can take work now.');

    try {
      const startMove = await moves.prepare(run, force);
      return () => {
        // Chosen only now, so that the runs which have just left count as load where they went.
        const node = placement.elsewhere(run) ?? first;
        // Draining has already placed anew each run that was free to go anywhere.
        if (table.get(run.id).nodeId === run.nodeId) startMove(node);
        const now = table.get(run.id);
        if ((now.moveTo ?? now.nodeId) !== run.nodeId) return departureOf(now);
        return staying('It has just ended, or started a run below it.')();
      };
    } catch (error) {
      return staying(HalError.from(error).explanation);
    }
  }

  function departureOf({ id, project, nodeId, moveTo, state, notice, arriving }: StoredRun): RunMove {
    const to = nodes.get(moveTo ?? nodeId)?.name ?? '';
    const isHeld = moveTo !== null && (state === 'paused' || state === 'waiting');
    const detail = isHeld
      ? `It is ${state}, and moves to ${to} when it goes on.`
      : `It moves to ${to}. ${(arriving && notice) || ''}`.trim();
    return { runId: id, project, to, detail };
  }

  return prepareThenHandle(nodeDrainCommand, async ({ node: typed, force = false, undo = false }, actor) => {
    const node = requireNode(typed, nodes.list());
    const departures = undo
      ? []
      : await Promise.all(table.liveOnNode(node.id).map((run) => prepareDeparture(run, force)));

    return () => {
      fleet.setDraining(node.id, !undo, actor.name);
      for (const { id, moveTo, handover } of undo ? table.liveOnNode(node.id) : []) {
        if (moveTo !== null && handover === null)
          lifecycle.change(id, { set: { moveTo: null }, signal: 'moved' });
      }
      return {
        node: { ...node, draining: !undo },
        runs: departures.map((depart) => depart()),
        plans: undo ? [] : plans.table.runningOn(node.id).map(({ id }) => id),
      };
    };
  });
}
