import * as requests from '../../protocol/requests.js';
import type { RunEndings } from '../account/index.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Sessions } from '../sessions/index.js';
import {
  ContextFolder,
  describeChanges,
  directoryFinder,
  gitPath,
  looksDirty,
  pinFiles,
  takeSnapshot,
} from '../workspace/index.js';
import type { OpenRuns } from './open-runs.js';

export interface RunParts {
  projects: { name: string; directory: string }[];
  runs: OpenRuns;
  sessions: Sessions;
  jobs: Jobs;
  endings: RunEndings;
}

export function runHandlers({ projects, runs, sessions, jobs, endings }: RunParts): RequestHandler[] {
  const directoryOf = directoryFinder(projects);

  async function end(runId: string, commit: string | null = null): Promise<void> {
    await runs.end(runId, async () => {
      await Promise.all([sessions.stopAllOf(runId), jobs.cancel((job) => job.runId === runId)]);
      const place = runs.placeOf(runId);
      if (place) await endings.record({ ...place, runId, commit });
    });
  }

  return [
    serve(requests.describeWorkspace, async ({ project }) => {
      const directory = await directoryOf(project);
      return { dirty: await looksDirty(directory), hasNotes: new ContextFolder(directory).hasNotes() };
    }),

    serve(requests.describeChanges, async ({ project, ...since }) => ({
      text: await describeChanges(await directoryOf(project), since),
    })),

    serve(requests.examineSession, async ({ project, sessionId }) => {
      const directory = await directoryOf(project);
      return {
        seemsInUse: await sessions.seemsInUseElsewhere({ id: sessionId, directory }),
        dirty: await looksDirty(directory),
      };
    }),

    serve(requests.beginRun, async ({ project, ...run }) => {
      const directory = await directoryOf(project);
      const place = { project, directory, lockFolder: await gitPath(directory, 'hal-lock') };
      for (const earlier of runs.predecessorsOf(run.runId, place)) await end(earlier);

      runs.begin(run, place);
      return takeSnapshot(directory, requests.snapshotRef(run.runId, 'start'));
    }),

    serve(requests.endRun, async ({ runId, commit }) => {
      await end(runId, commit);
      return {};
    }),

    serve(requests.takeSnapshot, ({ label, ...run }) =>
      takeSnapshot(runs.admit(run).directory, requests.snapshotRef(run.runId, label)),
    ),

    serve(requests.pinCommit, ({ label, ...run }) =>
      pinFiles(runs.admit(run).directory, requests.snapshotRef(run.runId, label)),
    ),

    serve(requests.startJob, ({ jobId, command, timeoutMs, ...run }) => {
      const { project, directory } = runs.admit(run);
      jobs.start({ id: jobId, runId: run.runId, project, directory, command, timeoutMs });
      return {};
    }),

    serve(requests.cancelJob, async ({ jobId }) => {
      await jobs.cancel(({ id }) => id === jobId);
      return {};
    }),
  ];
}
