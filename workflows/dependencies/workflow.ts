import { continueAsNew } from '@temporalio/workflow';
import {
  type DependenciesView,
  escapeMarkdown,
  standingsOf,
  type WorkflowHandle,
} from '../../protocol/workflows/index.js';
import { activities, reads, refusalOf } from '../activities.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { showDetails } from '../visibility.js';

/** Starts each project when its parents are current and one of them has a new milestone. */
export async function dependencies(handle: WorkflowHandle): Promise<void> {
  const mailbox = new Mailbox<DependenciesView>({
    name: 'the projects',
    read: (summary) => reads.readDependencies.executeWithOptions({ summary }, [handle]),
  });

  do {
    const view = await mailbox.read();
    if (view.over) return;

    const standings = standingsOf(view.projects);
    const ready = standings.filter(({ state }) => state === 'ready');
    showDetails(standings.map(({ project, state }) => `${project}: ${state}`).join('; '));
    if (ready.length === 0) await mailbox.wait();

    await Promise.all(
      ready.map(({ project }) =>
        activities.startDependent.executeWithOptions({ summary: `Start ${escapeMarkdown(project)}` }, [
          project,
        ]),
      ),
    ).catch((error: unknown) => mailbox.waitOut(refusalOf(error)));
  } while (!historyIsLong());

  return continueAsNew<typeof dependencies>(handle);
}
