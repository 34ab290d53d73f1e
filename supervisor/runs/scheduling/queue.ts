import type { Store } from '../../core/index.js';
import type { Fleet, Sessions } from '../../nodes/index.js';
import { isInOwnDirectory, type RunRow } from '../row.js';
import type { Runs } from '../runs.js';
import { Slots } from './slots.js';

const BUSY = 'project_busy';

/** The lines that runs wait in: for their project's directory, and for a slot on a node. */
export function scheduleRuns({
  store,
  runs,
  fleet,
  sessions,
}: {
  store: Store;
  runs: Runs;
  fleet: Fleet;
  sessions: Sessions;
}): void {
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

  new Slots({ store, runs, nodes: fleet.nodes, sessions }).changes.on('spare', (nodeId) =>
    placement.reconsiderAround(nodeId),
  );
  fleet.changes.on('node', ({ id }) => placement.reconsiderAround(id));
  lifecycle.changes.on('admitted', keepLine);
  lifecycle.changes.on('ended', keepLine);
  // It is given as it was before, and may have left the directory for a worktree.
  lifecycle.changes.on('begun', keepLine);
}
