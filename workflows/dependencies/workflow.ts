import { continueAsNew } from '@temporalio/workflow';
import {
  type DependenciesView,
  isWaveUnderWay,
  milestonesAbove,
  projectStatusesOf,
  type WorkflowHandle,
} from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { step, refusalOf } from '../steps.js';
import { showDetails } from '../visibility.js';

/** What a wave has started, and on which milestones. */
type Started = { project: string; runId: string; builtOn: string[] }[];

/** One wave: starts each project when its parents are current and one has a new milestone, until none is at work. */
export async function dependencies(
  wave: WorkflowHandle & { milestones: string[] },
  started: Started = [],
): Promise<Started> {
  const mailbox = new Mailbox();
  const read = (): Promise<DependenciesView> =>
    mailbox.readView('Read the projects', (steps) => steps.readDependencies(wave));

  async function start(project: string, { projects }: DependenciesView): Promise<DependenciesView> {
    const builtOn = milestonesAbove([project], projects);
    const title = `Start ${project}, to build on ${builtOn.join(' and ')}`;
    const { runId, ...view } = await mailbox.read(() => step(title).startDependent(wave, project));
    if (runId !== null) started.push({ project, runId, builtOn });
    return view;
  }

  async function advance(view: DependenciesView): Promise<DependenciesView> {
    const statuses = projectStatusesOf(view.projects);
    showDetails(statuses.map(({ project, state }) => `${project}: ${state}`).join('; '));
    const ready = statuses.find(({ state }) => state === 'ready');
    if (ready) return start(ready.project, view);
    if (isWaveUnderWay(statuses)) return mailbox.wait().then(read);

    const runs = started.map(({ project, runId }) => `${project} (run ${runId})`);
    return mailbox.read(() =>
      step(`End the wave. It has started ${runs.join(', ') || 'nothing'}`).endWave(wave),
    );
  }

  for (let view = await read(); !view.over;) {
    if (historyIsLong()) return continueAsNew<typeof dependencies>(wave, started);
    view = await advance(view).catch((error: unknown) => mailbox.waitOut(refusalOf(error)).then(read));
  }
  return started;
}
