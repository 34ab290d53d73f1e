import { join } from 'node:path';
import { HalError } from '../../protocol/errors.js';
import { type KnownPlace, type KnownRun, repairRun, type RunArgs } from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { gitPath, ignoredEntries, isWithin } from '../repository/git/index.js';
import { initialIgnoredPaths } from '../repository/worktrees/index.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest, LOCK_FOLDER, type RunPlace } from './open-runs.js';

type RepairDeps = Pick<RunHandlerDeps, 'runs' | 'ownership' | 'projects' | 'sessions' | 'jobs'>;

export function repairHandler(deps: RepairDeps): RequestHandler {
  return serve(repairRun, async (known) => {
    await repairRecords(deps, known);
    return {};
  });
}

/** Makes up for lost records from what the supervisor knows. Unlike a new `run.begin`, that leaves the files alone. */
export async function repairRecords(
  { runs, ownership, projects, sessions, jobs }: RepairDeps,
  { place: known, session, jobIds, ...run }: RunArgs & KnownRun,
): Promise<void> {
  const { runId } = run;
  const { project, directory, isGuest } = known;

  async function placeFrom({ notesFolder, branch, ...settings }: KnownPlace): Promise<RunPlace> {
    const place = {
      ...settings,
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

  async function restorePlace(): Promise<void> {
    const place = await placeFrom(known);
    const hasIgnored = session !== null && !isReadOnlyGuest(place);
    const ignored = hasIgnored ? await ignoredBeforeSessions(place).catch(() => null) : null;
    // The next run's `run.begin` may overtake this one's `run.end`.
    const holder = runs
      .list()
      .find((other) => other.runId !== runId && other.directory === directory && !other.isGuest);
    if (holder && !isGuest)
      throw new HalError('directory_locked', `Run ${holder.runId} works in ${directory} now.`);
    runs.begin(run, { ...place, ignored });
  }

  const wasLost = runs.hasLost(run);
  if (runs.hasEnded(runId) || !(wasLost || runs.placeOf(runId))) return;
  try {
    if (wasLost) await restorePlace();
  } finally {
    await jobs.endLost(jobIds);
    if (session)
      await sessions.endIfLost({ ...session, runId, project, directory, contextFolder: known.notesFolder });
  }

  // A job may also have ended while the run had no place.
  const place = runs.placeOf(runId);
  const isOpen = (id: string): boolean => [...sessions.openIds, ...jobs.runningIds].includes(id);
  if (wasLost && place && !isReadOnlyGuest(place))
    await ownership.endWritesOf({ ...place, runId }, (id) => !isOpen(id));
}
