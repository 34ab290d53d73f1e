import { oneLine } from '../../protocol/text.js';
import type { WorkflowKeeper } from '../core/index.js';
import type { NodeTable } from '../nodes/index.js';
import type { Lifecycle } from './lifecycle.js';
import type { RunTable } from './table.js';

export const RUN_WORKFLOW = 'run';

/** Ties each run to its workflow: the run's news reaches it, and a person who ends it kills the run. */
export function wireWorkflows(needs: {
  table: RunTable;
  lifecycle: Lifecycle;
  nodes: NodeTable;
  keeper: WorkflowKeeper;
}): void {
  const { table, lifecycle, nodes, keeper } = needs;

  keeper.declare({
    type: RUN_WORKFLOW,
    describe(runId, generation) {
      const { project, goal, node_id, state } = table.get(runId);
      return {
        input: { runId, generation },
        summary: `${project}: ${oneLine(goal ?? 'continues what its notes describe', 80)}`,
        attributes: { project, node: nodes.get(node_id)?.name ?? '', run: runId, state },
      };
    },
    onStopped: (runId, how) =>
      lifecycle.change(runId, { end: { state: 'killed', detail: `Its workflow was ${how} in Temporal.` } }),
  });

  lifecycle.changes.on('news', ({ id }, news) => keeper.send(id, news));
  lifecycle.changes.on('ended', ({ id }) => keeper.close(id));
}
