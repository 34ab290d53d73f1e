import * as requests from '../../protocol/requests.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Sessions } from '../sessions/index.js';
import {
  ContextFolder,
  deleteSnapshots,
  describeChanges,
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
}

export function runHandlers({ projects, runs, sessions, jobs }: RunParts): RequestHandler[] {
  return [
    serve(requests.describeWorkspace, async ({ project }) => {
      const workspace = await projects.workspaceOf(project);
      return { dirty: await looksDirty(workspace), hasNotes: new ContextFolder(workspace).hasNotes() };
    }),

    serve(requests.readRoles, ({ project }) => ({ files: projects.roleFilesOf(project) })),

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

    serve(requests.takeSnapshot, ({ label, ...run }) =>
      takeSnapshot(runs.admit(run), requests.snapshotRef(run.runId, label)),
    ),

    serve(requests.pinCommit, ({ label, ...run }) =>
      pinFiles(runs.admit(run), requests.snapshotRef(run.runId, label)),
    ),

    serve(requests.pruneSnapshots, async ({ project, runId, keep }) => {
      await deleteSnapshots(
        (await projects.workspaceOf(project)).directory,
        requests.snapshotRef(runId, ''),
        keep,
      );
      return {};
    }),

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
