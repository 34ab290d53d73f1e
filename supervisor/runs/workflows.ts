import { oneLine } from '../../protocol/text.js';
import { type Capability, on, type WorkflowRegistry } from '../core/index.js';
import type { NodeTable } from '../nodes/index.js';
import { runEnded, runSignalled } from './hooks.js';
import type { Lifecycle } from './lifecycle.js';
import type { RunTable } from './table.js';

export const RUN_WORKFLOW = 'run';

/** Ties each run to its workflow: the run's news reaches it, and a person who ends it kills the run. */
export function linkRunsToWorkflows(deps: {
  table: RunTable;
  lifecycle: Lifecycle;
  nodes: NodeTable;
  registry: WorkflowRegistry;
}): Capability {
  const { table, lifecycle, nodes, registry } = deps;

  registry.declare({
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

  return {
    hookHandlers: [
      on(runSignalled, ({ id }, news) => registry.send(id, news)),
      on(runEnded, ({ id }) => registry.close(id)),
    ],
  };
}
