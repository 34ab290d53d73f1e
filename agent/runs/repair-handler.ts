import { join } from 'node:path';
import { type KnownPlace, repairRun } from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { gitPath, ignoredEntries, isWithin } from '../repository/git/index.js';
import { initialIgnoredPaths } from '../repository/worktrees/index.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest, LOCK_FOLDER, type RunPlace } from './open-runs.js';

type RepairDeps = Pick<RunHandlerDeps, 'runs' | 'ownership' | 'projects' | 'sessions' | 'jobs'>;

/** Makes up for lost records from what the supervisor knows. Unlike a new `run.begin`, that leaves the files alone. */
export function repairHandler({ runs, ownership, projects, sessions, jobs }: RepairDeps): RequestHandler {
  async function placeFrom(runId: string, { notesFolder, branch, ...known }: KnownPlace): Promise<RunPlace> {
    const { directory, isGuest } = known;
    const place = {
      ...known,
      contextFolder: isGuest ? notesFolder.replace(`/runs/${runId}`, '') : notesFolder,
      // If the directory is gone, taking the lock says so.
      lockFolder: await gitPath(directory, LOCK_FOLDER).catch(() => join(directory, '.git', LOCK_FOLDER)),
      isWorktree: !isGuest && ownership.isWorktree(directory),
    };
    return isReadOnlyGuest(place) || ownership.isWorktree(directory) ? place : { ...place, branch };
  }

  /** What sessions have added since must not pass for a person's, or verify would run with it. */
  async function ignoredBeforeSessions(place: RunPlace): Promise<string[]> {
    const earlier = [...(await ownership.ignoredAtStart(place)), ...(await initialIgnoredPaths(place))];
    const here = (await ignoredEntries(place)).filter((entry) =>
      earlier.some((path) => isWithin(path, entry.replace(/\/$/, ''))),
    );
    const own = projects.uncheckedWorkspaceOf(place.project);
    return own.directory === place.directory ? here : [...here, ...(await ignoredEntries(own))];
  }

  return serve(repairRun, async ({ place: known, session, jobIds, ...run }) => {
    const { runId } = run;
    const wasLost = runs.hasLost(run);
    if (wasLost) {
      const place = await placeFrom(runId, known);
      const hasIgnored = session !== null && !isReadOnlyGuest(place);
      runs.begin(run, {
        ...place,
        ignored: hasIgnored ? await ignoredBeforeSessions(place).catch(() => null) : null,
      });
    }
    const place = runs.placeOf(runId);
    if (!place || runs.hasEnded(runId)) return {};

    await jobs.endLost(jobIds);
    if (session) {
      const { project, directory } = place;
      await sessions.endIfLost({ ...session, runId, project, directory, contextFolder: known.notesFolder });
    }
    // A job may also have ended while the run had no place.
    const isOpen = (id: string): boolean => [...sessions.openIds, ...jobs.runningIds].includes(id);
    if (wasLost && !isReadOnlyGuest(place))
      await ownership.endWritesOf({ ...place, runId }, (id) => !isOpen(id));
    return {};
  });
}
