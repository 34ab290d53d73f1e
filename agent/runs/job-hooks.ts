import { GATE_JOB, MERGE_JOB, SETUP_JOB, VERIFY_JOB } from '../../protocol/requests/index.js';
import type { JobHooks, JobRef } from '../jobs/index.js';
import { type Author, OPEN_END, type RunWorkspace, type TimeSpan } from '../repository/ownership/index.js';
import type { RunBasics, RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest } from './open-runs.js';
import { applyVerifyFixes } from './verify-fixes.js';

function authorOf({ id, wakesSession }: JobRef): Author | undefined {
  if (wakesSession) return 'run';
  if (id.startsWith(SETUP_JOB)) return 'setup';
  return id.startsWith(VERIFY_JOB) || id.startsWith(MERGE_JOB) ? 'verify' : undefined;
}

/** A turn that is open may have written since, even if no record says so. */
function idleSince(
  exitedAt: number | undefined,
  runId: string,
  { sessions }: Pick<RunBasics, 'sessions'>,
): TimeSpan[] {
  if (exitedAt === undefined || sessions.ofRun(runId).some(({ record }) => record.turn)) return [];
  return [[exitedAt, OPEN_END]];
}

/** Ends the turns and jobs that the last agent process saw end, but could not record. */
export async function endLeftoverWrites({
  runs,
  ownership,
  sessions,
  jobs,
  log,
}: RunHandlerDeps): Promise<void> {
  for (const run of runs.list().filter((place) => !isReadOnlyGuest(place)))
    await ownership
      .endWritesOf(
        run,
        (id) => jobs.hasFinished(id) || sessions.isTurnOver(id),
        (id) => [...idleSince(jobs.exitedAt(id), run.runId, { sessions }), ...sessions.idleTimesOf(id)],
      )
      .catch((err: unknown) =>
        log.warn({ err, runId: run.runId }, 'Whose files are whose could not be recorded.'),
      );
}

/** Gives each job its run's environment, and records the job as the author of the files that it changes. */
export function jobHooks(deps: RunBasics): JobHooks {
  const { specs, runs, environments, ownership, copies } = deps;

  function workspaceOf({ runId }: JobRef): RunWorkspace | undefined {
    const place = runId === null ? null : runs.placeOf(runId);
    return place && runId !== null && !isReadOnlyGuest(place) ? { ...place, runId } : undefined;
  }

  return {
    async prepare(job) {
      const { id, runId, project } = job;
      if (runId === null) return specs.environmentOf(project);

      const [author, run] = [authorOf(job), workspaceOf(job)];
      if (author && run && !copies.has(id)) await ownership.beginWrite(run, id, author);
      const isCheck = author === 'verify' || id.startsWith(GATE_JOB);
      return environments.environmentOf({ runId, project }, isCheck ? { CI: 'true' } : {});
    },

    async afterLoss(jobId) {
      for (const run of runs.list())
        if (!isReadOnlyGuest(run)) await ownership.endWritesOf(run, (writerId) => writerId === jobId);
    },

    async afterExit(job, exitCode, exitedUnseenAt) {
      const run = workspaceOf(job);
      if (!copies.has(job.id)) {
        if (run)
          await ownership.endWritesOf(
            run,
            (writerId) => writerId === job.id,
            () => idleSince(exitedUnseenAt, run.runId, deps),
          );
        return;
      }
      if (exitCode !== 0 || !copies.takesFixes(job.id)) await copies.remove(job.id);
      else if (run) await applyVerifyFixes(deps, run, job.id);
    },
  };
}
