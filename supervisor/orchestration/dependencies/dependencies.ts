import * as z from 'zod';
import type { DependencyActivities } from '../../../activities/index.js';
import { depsCommand } from '../../../protocol/commands/index.js';
import { graphOf } from '../../../protocol/config/supervisor.js';
import {
  type DependenciesView,
  isWaveUnderWay,
  milestonesAbove,
  type ProjectStatus,
  projectStatusesOf,
  type SignalName,
  type WorkflowHandle,
} from '../../../protocol/temporal/index.js';
import { oneLine } from '../../../protocol/text.js';
import { type Capability, combine, handle, on, pageWithin, settingsReloaded } from '../../core/index.js';
import { nodeUpdated, specChanged } from '../../nodes/index.js';
import { runAdmitted, runEnded } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import { milestoneChanged } from '../milestones/table.js';
import { ProjectGraph } from './project-graph.js';
import { checkReportedDone } from './reported-done.js';

const Wave = z.object({ milestones: z.array(z.string()) }).catch({ milestones: [] });

const WORKFLOW = 'dependencies';

const DEFAULT_GOAL =
  'Bring this project up to date with the projects that it depends on, and finish any work that its notes describe.';

/** Starts each project of the config's graph when its parents have new milestones. */
export function createDependencies(deps: OrchestrationServices): Capability {
  const { settings, store, nodes, runs, registry, milestones } = deps;
  const { table, admission, placement, configOf } = runs;
  const graph = settings.derive(
    ({ dependencies }) => new ProjectGraph(graphOf(dependencies), { runs: table, nodes: nodes, milestones }),
  );

  const statuses = (): ProjectStatus[] => projectStatusesOf(graph().facts());
  const viewOf = (handle: WorkflowHandle): DependenciesView => ({
    ...registry.markRead(handle),
    projects: graph().facts(),
  });

  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ payload }) {
      const wave = Wave.parse(payload);
      return {
        input: wave,
        summary: oneLine(`Build on ${wave.milestones.join(', ') || 'new milestones'}`, 150),
        attributes: {},
      };
    },
  });

  /** Tells the wave that is under way, or begins one if a project has become ready. */
  function follow(signal: SignalName, about: string): void {
    const open = registry.openKeyOf(WORKFLOW);
    if (open !== undefined) return registry.signal(open, signal, { about });

    const ready = statuses().flatMap(({ project, state }) => (state === 'ready' ? project : []));
    if (ready.length === 0) return;
    const milestones = milestonesAbove(ready, graph().facts());
    registry.launch(
      WORKFLOW,

      { label: milestones[0], payload: { milestones } },
    );
  }

  function followProjects(projects: string[], signal: SignalName, about: string): void {
    if (projects.some((project) => graph().has(project))) follow(signal, about);
  }

  function startIfReady(project: string): string | null {
    // Asked again here, so that neither a retry nor a view that is a moment old starts it twice.
    if (statuses().find((status) => status.project === project)?.state !== 'ready') return null;
    const [{ goal = DEFAULT_GOAL }, node] = [configOf(project), placement.place(project, undefined)];
    return admission.startRun({ kind: 'work', origin: 'dependency', project, goal, node, by: WORKFLOW }).id;
  }

  const activities: DependencyActivities = {
    readDependencies: async (handle) => viewOf(handle),
    startDependent: async (handle, project) => ({
      runId: registry.current(handle) ? store.transaction(() => startIfReady(project)) : null,
      ...viewOf(handle),
    }),
    async endWave(handle) {
      if (registry.current(handle) && !isWaveUnderWay(statuses())) registry.close(handle.key);
      return viewOf(handle);
    },
  };

  return combine(
    checkReportedDone(deps, (project) => graph().has(project)),
    {
      activities,
      commands: [handle(depsCommand, (page, actor) => pageWithin(graph().records(actor), page))],
      hookHandlers: [
        on(milestoneChanged, (project) =>
          followProjects([project], 'milestoneChanged', `${project} has a milestone`),
        ),
        on(specChanged, (project) => followProjects([project], 'configChanged', 'the manifest has changed')),
        on(nodeUpdated, ({ name, projects }) =>
          followProjects(projects, 'nodeChanged', `node ${name} has changed`),
        ),
        on(runEnded, ({ id, project, state }) =>
          followProjects([project], 'runEnded', `run ${id} of ${project} is ${state}`),
        ),
        on(runAdmitted, ({ id, project }) => runs.details.addBackground(id, graph().backgroundOf(project))),
        on(
          settingsReloaded,
          (changed) => changed.length > 0 && follow('configChanged', 'the config has changed'),
        ),
      ],
      start: () => store.transaction(() => follow('configChanged', 'the supervisor has started')),
    },
  );
}
