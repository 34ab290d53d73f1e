import * as requests from '../../protocol/requests.js';
import type { RunEndings } from '../account/index.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { ProgressWatch } from '../milestones/index.js';
import type { Sessions } from '../sessions/index.js';
import { gitPath, hasCommit, type Projects, takeSnapshot } from '../workspace/index.js';
import type { Worktrees } from '../worktrees/index.js';
import type { Checkouts } from './checkouts.js';
import { notesFolderOf, onlyVisits, type OpenRuns, type Place } from './open-runs.js';

export interface LifecycleParts {
  projects: Projects;
  runs: OpenRuns;
  checkouts: Checkouts;
  sessions: Sessions;
  jobs: Jobs;
  endings: RunEndings;
  worktrees: Worktrees;
  progress: ProgressWatch;
}

/** A run's coming to this node, and its end or its going. */
export function lifecycleHandlers({
  projects,
  runs,
  checkouts,
  sessions,
  jobs,
  endings,
  worktrees,
  progress,
}: LifecycleParts): RequestHandler[] {
  async function clearOut(runId: string, keepFiles: (place: Place) => Promise<unknown>): Promise<void> {
    await Promise.all([sessions.stopAllOf(runId), jobs.cancel((job) => job.runId === runId)]);
    const place = runs.placeOf(runId);
    if (place && !onlyVisits(place)) await keepFiles(place);
    if (place && !place.isWorktree && !place.isGuest) progress.overlook(place);
    worktrees.leave(runId);
  }

  async function end(runId: string, commit: string | null = null): Promise<void> {
    await runs.end(runId, () => clearOut(runId, (place) => endings.record({ ...place, runId, commit })), {
      commit,
    });
    void worktrees.sweep();
  }

  async function leave(run: requests.ForRun): Promise<void> {
    // Like a kill, this must not depend on git.
    const keepFiles = (place: Place): Promise<unknown> =>
      takeSnapshot(place, requests.snapshotRef(run.runId, `left-${place.placement}`)).catch(() => {});
    await runs.end(run.runId, () => clearOut(run.runId, keepFiles), { epoch: run.epoch });
    void worktrees.sweep();
  }

  return [
    serve(requests.beginRun, async ({ project, checkout, verify, ...run }) => {
      const { runId } = run;
      const { placement, isGuest, readOnly } = checkout;
      // The run is back before the news of its going has arrived.
      if ((runs.placeOf(runId)?.placement ?? placement) < placement) await leave(run);

      const arrival = { ...checkout, runId, project };
      const workspace = runs.placeOf(runId) ?? (await checkouts.workspaceFor(arrival));
      const lockFolder = await gitPath(workspace.directory, 'hal-lock');
      const place = {
        ...workspace,
        project,
        lockFolder,
        placement,
        isWorktree: checkout.worktree !== null,
        isGuest,
        readOnly,
        verify,
      };
      for (const earlier of runs.predecessorsOf(runId, place)) await end(earlier);
      if (runs.hasEnded(runId)) await end(runId);
      runs.begin(run, place);

      await checkouts.bringFiles(place, arrival);
      const hasStarted =
        placement > 1 && (await hasCommit(place.directory, requests.snapshotRef(runId, 'start')));
      const snapshot = await takeSnapshot(
        place,
        requests.snapshotRef(runId, hasStarted ? `arrival-${placement}` : 'start'),
      );
      return {
        ...snapshot,
        contextFolder: notesFolderOf(runId, place),
        worktree: place.isWorktree ? place.directory : null,
        roleFiles: projects.roleFilesOf(project),
      };
    }),

    serve(requests.endRun, async ({ runId, commit }) => {
      await end(runId, commit);
      return {};
    }),

    serve(requests.leaveRun, async ({ placement, ...run }) => {
      if (!runs.hasEnded(run.runId) && (runs.placeOf(run.runId)?.placement ?? placement) <= placement)
        await leave(run);
      return {};
    }),
  ];
}
