import { randomUUID } from 'node:crypto';
import type { DependencyActivities } from '../../../activities/index.js';
import { depsCommand } from '../../../protocol/commands/index.js';
import { graphOf } from '../../../protocol/config/supervisor.js';
import { standingsOf } from '../../../protocol/workflows.js';
import { type Capability, handle, pageWithin, type Settings, type WorkflowKeeper } from '../../core/index.js';
import type { Manifests } from '../../nodes/index.js';
import { ProjectGraph } from './project-graph.js';
import { checkReportedDone, type ReportedDoneNeeds } from './reported-done.js';

/** The workflow's type, and the key of the only one. */
const WORKFLOW = 'dependencies';

const DEFAULT_GOAL =
  'Bring this project up to date with the projects that it depends on, and finish any work that its notes describe.';

export interface DependencyNeeds extends ReportedDoneNeeds {
  settings: Settings;
  keeper: WorkflowKeeper;
  manifests: Manifests;
}

/** Starts each project of the config's graph when its parents have new milestones. */
export function createDependencies(needs: DependencyNeeds): Capability {
  const { settings, store, fleet, runs, keeper, manifests, milestones } = needs;
  const { table, lifecycle, admission, placement, configOf } = runs;
  const graph = settings.derive(
    ({ dependencies }) =>
      new ProjectGraph(graphOf(dependencies), { runs: table, nodes: fleet.nodes, milestones }),
  );

  function tell(project: string | undefined, why: string): void {
    if (project !== undefined && graph().has(project) && keeper.has(WORKFLOW)) keeper.notify(WORKFLOW, why);
  }

  keeper.declare({
    type: WORKFLOW,
    describe: (key, generation) => ({
      input: { key, generation },
      summary: 'Start projects after those that they depend on',
      attributes: {},
    }),
  });
  milestones.changes.on('changed', (project) => tell(project, `${project} has a milestone`));
  manifests.changes.on('spec', (project) => tell(project, 'the manifest has changed'));
  fleet.changes.on('node', ({ name, projects }) =>
    tell(
      projects.find((project) => graph().has(project)),
      `node ${name} has changed`,
    ),
  );
  lifecycle.changes.on('ended', ({ project, state }) => tell(project, `a run of ${project} is ${state}`));
  lifecycle.changes.on('admitted', ({ id, project }) => {
    const background = graph().backgroundOf(project);
    if (background) table.addBackground(id, background);
  });

  checkReportedDone(needs, (project) => graph().has(project));

  const activities: DependencyActivities = {
    readDependencies: async (handle) => ({ ...keeper.standing(handle), projects: graph().facts() }),
    startDependent: async (project) =>
      store.transaction(() => {
        // Asked again here, so that neither a retry nor a view that is a moment old starts it twice.
        if (standingsOf(graph().facts()).find((standing) => standing.project === project)?.state !== 'ready')
          return null;
        const { goal = DEFAULT_GOAL, verify, model } = configOf(project);
        return admission.admit({
          project,
          goal,
          verify,
          model,
          node: placement.place(project, undefined),
          by: WORKFLOW,
        }).id;
      }),
  };

  const deps = handle(depsCommand, (page, actor) => pageWithin(graph().records(actor), page));

  function followGraph(why: string): void {
    store.transaction(() => {
      if (keeper.has(WORKFLOW)) keeper.notify(WORKFLOW, why);
      // The label keeps its id from that of an earlier database, whose workflow Temporal may still have.
      else if (!graph().isEmpty) keeper.launch(WORKFLOW, WORKFLOW, randomUUID().slice(0, 8));
    });
  }
  settings.changes.on('reloaded', (changed) => changed.length > 0 && followGraph('the config has changed'));

  return { commands: [deps], activities, start: () => followGraph('the supervisor has started') };
}
