import { oneLine } from '../../protocol/text.js';
import { type Capability, on, settingsReloaded } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { RUN_WORKFLOW } from './run.js';
import type { Runs } from './runs.js';

/** Gives each run its workflow. A person who ends that in Temporal kills the run. */
export function linkRunsToWorkflows({ runs, nodes, registry }: NodeServices & { runs: Runs }): Capability {
  const { table, lifecycle, port } = runs;
  registry.declare({
    type: RUN_WORKFLOW,
    describe({ key: runId }) {
      const { project, nodeId, state, startedBy, ...run } = table.get(runId);
      const [node, goal] = [nodes.get(nodeId)?.name ?? '', run.goal ?? 'continues what its notes describe'];
      return {
        input: { project, node, goal: oneLine(goal, 80), startedBy },
        summary: `${project}: ${oneLine(goal, 80)}`,
        attributes: { project, node, run: runId, state },
      };
    },
    onStopped: (runId, how) =>
      lifecycle.change(runId, { end: { state: 'killed', detail: `Its workflow was ${how} in Temporal.` } }),
  });

  return {
    activities: {
      readRun: async (handle) => port.read(handle),
      showBackoff: async (fence, backoff) => port.changeIfCurrent(fence, { set: { backoff } }),
      holdRun: async (fence, hold) => port.holdForPerson(fence, hold),
      failRun: async (fence, reason, detail) => port.fail(fence, reason, detail),
    },
    hookHandlers: [
      // A workflow reads its policy with its view, and may be waiting on a timer that the old one set.
      on(settingsReloaded, (changed) => {
        if (changed.includes('auto_intervention') || changed.includes('projects'))
          for (const { id } of table.live()) lifecycle.change(id, { signal: 'configChanged' });
      }),
    ],
  };
}
