import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { projectReported } from '../../../protocol/events/index.js';
import { matchKnownMilestone } from '../../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import { type Capability, onEvent } from '../../core/index.js';
import type { OrchestrationServices } from '../group.js';

const WORKFLOW = 'reportedDone';

const MIGRATIONS = [
  `INSERT INTO workflows (key, type, name, node_id, payload)
     SELECT 'done-' || id, '${WORKFLOW}', '${WORKFLOW}-' || id, payload ->> 'nodeId', payload FROM outbox WHERE kind = 'done.recognize';
   DELETE FROM outbox WHERE kind = 'done.recognize';`,
];

const GOAL = 'Check the done that a person wrote in PROGRESS.md.';

const Done = z.object({
  nodeId: z.string(),
  project: z.string(),
  summary: z.string(),
  commits: z.array(z.string()),
});
type Done = z.infer<typeof Done>;

/** A `done` that a person wrote is verified by a run with no session. One that git brought with a milestone is ignored. */
export function checkReportedDone(
  deps: OrchestrationServices,
  isInGraph: (project: string) => boolean,
): Capability {
  const { store, registry, hub, nodes, runs, milestones } = deps;

  store.migrate('reportedDone', MIGRATIONS);
  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ payload }) {
      const { project, nodeId } = Done.parse(payload);
      const node = nodes.get(nodeId)?.name;
      return {
        input: { project, node },
        summary: `PROGRESS.md of ${project} says done`,
        attributes: { project, node },
      };
    },
  });

  function startCheck({ nodeId, project, summary }: Done): string | null {
    const node = nodes.get(nodeId);
    const isBeingChecked = runs.table.live({ project, nodeId, kind: 'checks_only' }).length > 0;
    if (!node || nodes.isRemoved(nodeId) || isBeingChecked) return null;
    const overrides = { summary: summary || null };
    return runs.admission.startRun({
      kind: 'checks_only',
      project,
      goal: GOAL,
      node,
      by: 'a person',
      overrides,
      queue: true,
    }).id;
  }

  function doneOf(handle: WorkflowHandle): Done | undefined {
    return Done.safeParse(registry.current(handle)?.payload).data;
  }

  async function isKnown({ nodeId, project, commits }: Done): Promise<boolean> {
    const recent = milestones.table.recentOf(project).map((row) => milestones.sourceOf(row));
    const key = `recognize/${project}/${commits.join('/')}`;
    try {
      return (await hub.request(nodeId, matchKnownMilestone, key, { project, commits, milestones: recent }))
        .isKnown;
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.isTemporary) throw error;
      return false;
    }
  }

  return {
    projections: [
      onEvent(projectReported, ({ node, project }, { baseline, summary, committedIn: commits }) => {
        if (baseline || !node || !project || !isInGraph(project)) return;
        const done = { nodeId: node.id, project, summary, commits };
        if (commits.length === 0) startCheck(done);
        else registry.launch(WORKFLOW, { label: project, nodeId: node.id, payload: done });
      }),
    ],
    activities: {
      async recognizeDone(handle) {
        const done = doneOf(handle);
        if (done && !nodes.isRemoved(done.nodeId) && !(await isKnown(done))) return false;
        if (done) registry.close(handle.key);
        return true;
      },
      startDoneCheck: async (handle) =>
        store.transaction(() => {
          const done = doneOf(handle);
          if (!done) return null;
          registry.close(handle.key);
          return startCheck(done);
        }),
    },
  };
}
