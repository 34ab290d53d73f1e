import { type Capability, on } from '../../core/index.js';
import { nodeUpdated } from '../../nodes/index.js';
import { runAdmitted, runBegun, runEnded } from '../hooks.js';
import { isInOwnDirectory, type RunRow } from '../row.js';
import type { Runs } from '../runs.js';

const BUSY = 'project_busy';

/** Lines up the runs that wait for their project's directory, and moves those that could wait at a better node. */
export function createQueue(runs: Runs): Capability {
  const { table, lifecycle, placement } = runs;

  function keepLine(run: RunRow): void {
    const [first, ...rest] = isInOwnDirectory(run) ? table.liveInOwnDirectory(run.project) : [];
    if (!first) return;

    if (table.holdOf(first.id, BUSY)) {
      // The run before it may have taken the project to another node.
      placement.reconsider(first);
      lifecycle.keepHold(first.id, BUSY, null, 'the run before it has ended');
    }
    const detail = `It is in line behind run ${first.id}.`;
    for (const { id } of rest)
      lifecycle.keepHold(id, BUSY, { state: null, reason: BUSY, detail }, 'it is in line');
  }

  return {
    hookHandlers: [
      on(nodeUpdated, ({ id }) => placement.reconsiderAround(id)),
      on(runAdmitted, keepLine),
      on(runEnded, keepLine),
      // It is given as it was before, and may have left the directory for a worktree.
      on(runBegun, keepLine),
    ],
  };
}
