import * as requests from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { currentBranch, gitPath, hasCommit } from '../repository/git/index.js';
import { archiveNotesOfOtherGoal, recordNotesOwner } from '../repository/notes/index.js';
import { exportWork } from '../repository/worktrees/index.js';
import type { CheckoutRequest } from './checkout-preparer.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest, LOCK_FOLDER, notesFolderOf, type RunPlace, type RunRecord } from './open-runs.js';
import { repairRecords } from './repair-handler.js';

const TEARDOWN_TIMEOUT_MS = 10 * 60_000;

type PlacedRun = RunPlace & { runId: string };

/** The requests that begin a run on this node, end it, or let it move to another. */
export function lifecycleHandlers(deps: RunHandlerDeps): RequestHandler[] {
  const { runs, checkouts, sessions, jobs, worktrees, ownership, log } = deps;

  function tearDown({ runId, project, directory, placement, teardown: command }: PlacedRun): void {
    const id = `${requests.TEARDOWN_JOB}${runId}-${placement}`;
    if (command) jobs.start({ id, runId, project, directory, command, timeoutMs: TEARDOWN_TIMEOUT_MS });
  }

  /** A worktree and the ports are the run's until its teardown has ended. */
  function releaseResources(runId: string | null): void {
    if (runId === null || runs.placeOf(runId) || jobs.runningOf(runId).length > 0) return;
    deps.environments.release(runId);
    void worktrees.sweep();
    deps.copies
      .removeUnused((jobId) => jobs.runIdOf(jobId) !== runId)
      .catch((err: unknown) => log.warn({ err, runId }, "A run's copies for verify could not be removed."));
  }
  jobs.changes.on('finished', ({ runId }) => releaseResources(runId));

  async function stopWork(runId: string, saveFiles: (place: PlacedRun) => Promise<unknown>): Promise<void> {
    await Promise.all([
      sessions.stopAllOf(runId),
      jobs.cancel((job) => job.runId === runId && !job.id.startsWith(requests.TEARDOWN_JOB)),
    ]);
    const place = runs.placeOf(runId);
    try {
      if (place && !isReadOnlyGuest(place)) await saveFiles({ ...place, runId });
      if (place?.isWorktree) tearDown({ ...place, runId });
    } catch (err) {
      // A kill must depend neither on git nor on the disk.
      log.warn({ err, runId }, "A run's files could not be put in order.");
    }
    if (place && !place.isWorktree && !place.isGuest) deps.progress.markSeen(place);
    worktrees.leave(runId);
  }

  async function end(
    runId: string,
    { commit = null, verdict }: Pick<RunRecord, 'commit' | 'verdict'> = {},
  ): Promise<void> {
    async function saveFiles(place: PlacedRun): Promise<void> {
      await deps.endings.record({ ...place, commit });
      if (!place.isGuest && !place.isWorktree && !place.readOnly)
        await recordNotesOwner(place, { runId, goalId: place.goalId ?? null, isDone: commit !== null });
    }
    await runs.end(runId, () => stopWork(runId, saveFiles), { commit, verdict });
    releaseResources(runId);
  }

  async function leave({ runId, epoch }: requests.RunArgs): Promise<void> {
    async function saveFiles(place: PlacedRun): Promise<void> {
      await ownership.end(place);
      await ownership.snapshot(place, `left-${place.placement}`);
      await exportWork(place.directory);
    }
    await runs.end(runId, () => stopWork(runId, saveFiles), { epoch });
    releaseResources(runId);
  }

  /** A run that has ended gets no `run.repair`. A failure here must not keep it from stopping. */
  async function repairFirst(run: requests.RunArgs, known: requests.KnownRun | undefined): Promise<void> {
    if (!known) return;
    await repairRecords(deps, { ...run, ...known }).catch((err: unknown) =>
      log.warn({ err, runId: run.runId }, "A run's lost records could not be made again."),
    );
  }

  /** Brings the files to where the run begins, and records whose they are. */
  async function prepareFiles(place: PlacedRun, request: CheckoutRequest): Promise<requests.BeginRunResult> {
    const { runId, project, directory, placement, isGuest, isWorktree, readOnly } = place;
    const personal = isGuest ? [] : await ownership.begin(place, () => checkouts.syncFiles(place, request));
    const hasStarted = placement > 1 && (await hasCommit(directory, requests.snapshotRef(runId, 'start')));
    const { head, tree } = await ownership.snapshot(place, hasStarted ? `arrival-${placement}` : 'start');
    await exportWork(directory);

    const branch = await currentBranch(directory);
    if (!isReadOnlyGuest(place) && !ownership.isWorktree(directory)) runs.updatePlace(runId, { branch });
    if (!isGuest && !isWorktree && !readOnly && !request.move && !request.checksOnly)
      await archiveNotesOfOtherGoal(place, place.goalId ?? null);
    return {
      branch,
      baseCommit: head,
      tree,
      dirty: personal.length > 0,
      contextFolder: notesFolderOf(runId, place),
      worktree: isWorktree ? directory : null,
      base: isWorktree && head !== null ? await checkouts.nameOfBase(request, head) : null,
      roleFiles: deps.projects.roleFilesOf(project),
    };
  }

  return [
    serve(requests.beginRun, async ({ project, checkout, verify, teardown, goalId, ...run }) => {
      const { runId } = run;
      const { placement, isGuest, readOnly } = checkout;
      // The run has returned to this node before its `leaveRun` arrived.
      if ((runs.placeOf(runId)?.placement ?? placement) < placement) await leave(run);

      const request = { ...checkout, runId, project };
      const { directory, contextFolder } = runs.placeOf(runId) ?? (await checkouts.workspaceFor(request));
      const place = {
        directory,
        contextFolder,
        project,
        lockFolder: await gitPath(directory, LOCK_FOLDER),
        placement,
        isWorktree: !isGuest && ownership.isWorktree(directory),
        isGuest,
        readOnly,
        verify,
        teardown,
        goalId,
      };
      for (const earlier of runs.predecessorsOf(runId, place)) await end(earlier);
      if (runs.hasEnded(runId)) await end(runId);
      runs.begin(run, place);
      return prepareFiles({ ...place, runId }, request);
    }),

    serve(requests.endRun, async ({ runId, epoch, commit, verdict, known }) => {
      await repairFirst({ runId, epoch }, known);
      await end(runId, { commit, verdict });
      return {};
    }),

    serve(requests.leaveRun, async ({ placement, known, ...run }) => {
      await repairFirst(run, known);
      if (!runs.hasEnded(run.runId) && (runs.placeOf(run.runId)?.placement ?? placement) <= placement)
        await leave(run);
      return {};
    }),
  ];
}
