import { type Capability, on } from '../../core/index.js';
import { nodeUpdated } from '../../nodes/index.js';
import { runAdmitted, runBegun, runEnded } from '../hooks.js';
import type { StoredRun } from '../run.js';
import type { Runs } from '../runs.js';

const BUSY = 'project_busy';

/** Lines up the runs that wait for their project's directory, and moves those that could wait at a better node. */
export function createQueue({ table, holds, lifecycle, placement }: Runs): Capability {
  function holdBehind(first: StoredRun, runId: string): void {
    lifecycle.keepHold(runId, BUSY, {
      state: null,
      reason: BUSY,
      detail: `It is in line behind run ${first.id}.`,
    });
  }

  function join({ id, project, workspace }: StoredRun): void {
    const first = workspace === 'project' ? table.firstInOwnDirectory(project) : undefined;
    if (first && first.id !== id) holdBehind(first, id);
  }

  function moveUp({ project, workspace }: StoredRun): void {
    const [first, ...rest] = workspace === 'project' ? table.liveInOwnDirectory(project) : [];
    if (!first) return;

    if (holds.find(first.id, BUSY)) {
      // The run before it may have taken the project to another node.
      placement.reconsider(first);
      lifecycle.keepHold(first.id, BUSY, null);
    }
    for (const { id } of rest) holdBehind(first, id);
  }

  return {
    hookHandlers: [
      on(nodeUpdated, (node) => placement.reconsiderAround(node)),
      on(runAdmitted, join),
      // `run` is from before it began. If it has gone to a worktree, it leaves the line.
      on(runBegun, (run, { worktree }) => worktree !== null && moveUp(run)),
      on(runEnded, moveUp),
    ],
  };
}
