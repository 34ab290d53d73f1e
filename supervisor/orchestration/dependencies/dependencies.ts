import { randomUUID } from 'node:crypto';
import type { DependencyActivities } from '../../../activities/index.js';
import { depsCommand } from '../../../protocol/commands/index.js';
import { graphOf } from '../../../protocol/config/supervisor.js';
import { standingsOf } from '../../../protocol/workflows/index.js';
import {
  type Capability,
  handle,
  on,
  pageWithin,
  type Settings,
  settingsReloaded,
  type WorkflowRegistry,
} from '../../core/index.js';
import { nodeUpdated, specChanged } from '../../nodes/index.js';
import { runAdmitted, runEnded } from '../../runs/index.js';
import { milestoneChanged } from '../milestones/table.js';
import { ProjectGraph } from './project-graph.js';
import { checkReportedDone, type ReportedDoneDeps } from './reported-done.js';

/** The workflow's type, and the key of the only one. */
const WORKFLOW = 'dependencies';

const DEFAULT_GOAL =
  'Bring this project up to date with the projects that it depends on, and finish any work that its notes describe.';

export interface DependencyDeps extends ReportedDoneDeps {
  settings: Settings;
  registry: WorkflowRegistry;
}

/** Starts each project of the config's graph when its parents have new milestones. */
export function createDependencies(deps: DependencyDeps): Capability {
  const { settings, store, fleet, runs, registry, milestones } = deps;
  const { table, admission, placement, configOf } = runs;
  const graph = settings.derive(
    ({ dependencies }) =>
      new ProjectGraph(graphOf(dependencies), { runs: table, nodes: fleet.nodes, milestones }),
  );

  function tell(project: string | undefined, why: string): void {
    if (project !== undefined && graph().has(project) && registry.has(WORKFLOW))
      registry.notify(WORKFLOW, why);
  }

  registry.declare({
    type: WORKFLOW,
    describe: (key, generation) => ({
      input: { key, generation },
      summary: 'Start projects after those that they depend on',
      attributes: {},
    }),
  });

  const activities: DependencyActivities = {
    readDependencies: async (handle) => ({ ...registry.standing(handle), projects: graph().facts() }),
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

  const list = handle(depsCommand, (page, actor) => pageWithin(graph().records(actor), page));

  function followGraph(why: string): void {
    store.transaction(() => {
      if (registry.has(WORKFLOW)) registry.notify(WORKFLOW, why);
      // The label keeps its id from that of an earlier database, whose workflow Temporal may still have.
      else if (!graph().isEmpty) registry.launch(WORKFLOW, WORKFLOW, randomUUID().slice(0, 8));
    });
  }

  return {
    ...checkReportedDone(deps, (project) => graph().has(project)),
    hookHandlers: [
      on(milestoneChanged, (project) => tell(project, `${project} has a milestone`)),
      on(specChanged, (project) => tell(project, 'the manifest has changed')),
      on(nodeUpdated, ({ name, projects }) =>
        tell(
          projects.find((project) => graph().has(project)),
          `node ${name} has changed`,
        ),
      ),
      on(runEnded, ({ project, state }) => tell(project, `a run of ${project} is ${state}`)),
      on(runAdmitted, ({ id, project }) => {
        const background = graph().backgroundOf(project);
        if (background) table.addBackground(id, background);
      }),
      on(settingsReloaded, (changed) => changed.length > 0 && followGraph('the config has changed')),
    ],
    commands: [list],
    activities,
    start: () => followGraph('the supervisor has started'),
  };
}
