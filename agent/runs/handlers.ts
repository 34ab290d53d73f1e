import * as requests from '../../protocol/requests.js';
import type { RunEndings } from '../account/index.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Sessions } from '../sessions/index.js';
import {
  ContextFolder,
  describeChanges,
  gitPath,
  looksDirty,
  pinFiles,
  type Projects,
  takeSnapshot,
} from '../workspace/index.js';
import type { OpenRuns } from './open-runs.js';

export interface RunParts {
  projects: Projects;
  runs: OpenRuns;
  sessions: Sessions;
  jobs: Jobs;
  endings: RunEndings;
}

export function runHandlers({ projects, runs, sessions, jobs, endings }: RunParts): RequestHandler[] {
  async function end(runId: string, commit: string | null = null): Promise<void> {
    await runs.end(runId, async () => {
      await Promise.all([sessions.stopAllOf(runId), jobs.cancel((job) => job.runId === runId)]);
      const place = runs.placeOf(runId);
      if (place) await endings.record({ ...place, runId, commit });
    });
  }

  return [
    serve(requests.describeWorkspace, async ({ project }) => {
      const workspace = await projects.workspaceOf(project);
      return { dirty: await looksDirty(workspace), hasNotes: new ContextFolder(workspace).hasNotes() };
    }),

    serve(requests.describeChanges, async ({ project, ...since }) => ({
      text: await describeChanges(await projects.workspaceOf(project), since),
    })),

    serve(requests.examineSession, async ({ project, sessionId }) => {
      const workspace = await projects.workspaceOf(project);
      return {
        seemsInUse: await sessions.seemsInUseElsewhere({ id: sessionId, directory: workspace.directory }),
        dirty: await looksDirty(workspace),
      };
    }),

    serve(requests.beginRun, async ({ project, ...run }) => {
      const workspace = await projects.workspaceOf(project);
      const place = { ...workspace, project, lockFolder: await gitPath(workspace.directory, 'hal-lock') };
      for (const earlier of runs.predecessorsOf(run.runId, place)) await end(earlier);

      runs.begin(run, place);
      const begun = runs.admit(run);
      const snapshot = await takeSnapshot(begun, requests.snapshotRef(run.runId, 'start'));
      return { ...snapshot, contextFolder: begun.contextFolder };
    }),

    serve(requests.endRun, async ({ runId, commit }) => {
      await end(runId, commit);
      return {};
    }),

    serve(requests.takeSnapshot, ({ label, ...run }) =>
      takeSnapshot(runs.admit(run), requests.snapshotRef(run.runId, label)),
    ),

    serve(requests.pinCommit, ({ label, ...run }) =>
      pinFiles(runs.admit(run), requests.snapshotRef(run.runId, label)),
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
