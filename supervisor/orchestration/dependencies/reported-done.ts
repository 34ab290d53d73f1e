import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { projectReported } from '../../../protocol/events/index.js';
import { matchKnownMilestone } from '../../../protocol/requests/index.js';
import { type Capability, onEvent, type Outbox, type Store } from '../../core/index.js';
import type { Fleet, Hub } from '../../nodes/index.js';
import type { Runs } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';

const GOAL = 'Check the done that a person wrote in PROGRESS.md.';

const Done = z.object({
  nodeId: z.string(),
  project: z.string(),
  summary: z.string(),
  commits: z.array(z.string()),
});
type Done = z.infer<typeof Done>;

export interface ReportedDoneDeps {
  store: Store;
  outbox: Outbox;
  hub: Hub;
  fleet: Fleet;
  runs: Runs;
  milestones: Milestones;
}

/** A person's word is checked like a session's, by a run that has none. A milestone's done that git brought is not. */
export function checkReportedDone(
  deps: ReportedDoneDeps,
  isInGraph: (project: string) => boolean,
): Capability {
  const { store, outbox, hub, fleet, runs, milestones } = deps;

  function check({ nodeId, project, summary }: Done): void {
    const node = fleet.nodes.get(nodeId);
    if (!node || fleet.nodes.isRemoved(nodeId)) return;

    const { verify, model } = runs.configOf(project);
    const settings = { project, goal: GOAL, summary: summary || null, verify, model };
    runs.admission.admit({
      ...settings,
      node,
      stays_on_node: 1,
      checks_only: 1,
      queue: true,
      by: 'a person',
    });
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

  /** The outbox repeats a row after a crash. */
  function isBeingChecked({ nodeId, project }: Done): boolean {
    return runs.table.liveOf(project).some(({ checks_only, node_id }) => checks_only && node_id === nodeId);
  }

  const askFirst = outbox.kind('done.recognize', Done, async (done) => {
    if (fleet.nodes.isRemoved(done.nodeId) || (await isKnown(done)) || isBeingChecked(done)) return;
    store.transaction(() => check(done));
  });

  return {
    projections: [
      onEvent(projectReported, ({ node, project }, { baseline, summary, committedIn: commits }) => {
        if (baseline || !node || !project || !isInGraph(project)) return;

        const done = { nodeId: node.id, project, summary, commits };
        if (commits.length === 0) check(done);
        else askFirst(done, { destination: `node/${node.id}/done/${project}` });
      }),
    ],
  };
}
