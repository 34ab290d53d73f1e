import { runCautioned } from '../protocol/events/index.js';
import { GATE_JOB, MERGE_JOB, SETUP_JOB, VERIFY_JOB } from '../protocol/requests.js';
import type { ProjectSpecs } from './environment/index.js';
import type { JobHooks, JobName } from './jobs/index.js';
import type { EventSink } from './link/index.js';
import type { Author, Holder, Ownership } from './ownership/index.js';
import type { VerifyCopies } from './results/index.js';
import { onlyVisits, type OpenRuns, type RunEnvironments } from './runs/index.js';
import { baseOf, differences } from './workspace/index.js';

interface Parts {
  specs: ProjectSpecs;
  runs: OpenRuns;
  environments: RunEnvironments;
  ownership: Ownership;
  copies: VerifyCopies;
  sink: EventSink;
}

function authorOf({ id, wakesSession }: JobName): Author | undefined {
  if (wakesSession) return 'run';
  if (id.startsWith(SETUP_JOB)) return 'setup';
  return id.startsWith(VERIFY_JOB) || id.startsWith(MERGE_JOB) ? 'verify' : undefined;
}

/** Gives each job its run's variables, and puts the files that it changes down to it. */
export function jobHooks({ specs, runs, environments, ownership, copies, sink }: Parts): JobHooks {
  function holderOf({ runId }: JobName): Holder | undefined {
    const place = runId === null ? null : runs.placeOf(runId);
    return place && runId !== null && !onlyVisits(place) ? { ...place, runId } : undefined;
  }

  /** A person's file is touched only where the run has changed it too, and then only in the lines that verify has. */
  async function bringFixes(holder: Holder, jobId: string): Promise<void> {
    const { directory, runId, project } = holder;
    const { personal, head } = await ownership.peek(holder);
    const base = await baseOf(directory, runId);
    const changed = base && head ? await differences(holder, base, head) : new Map();

    await ownership.enter(holder, jobId, 'verify');
    await copies
      .bringFixes(
        jobId,
        holder,
        personal.filter((path) => !changed.has(path)),
      )
      .catch(() => {
        const caution =
          "Verify changes the result, but its fixes clash with a person's uncommitted changes, and are left out.";
        sink.emit(runCautioned, { project, runId }, { caution });
      });
    await ownership.leave(holder, jobId, 'verify');
  }

  return {
    async prepare(job) {
      const { id, runId, project } = job;
      if (runId === null) return specs.environmentOf(project);

      const [author, holder] = [authorOf(job), holderOf(job)];
      if (author && holder && !copies.has(id)) await ownership.enter(holder, id, author);
      const isCheck = author === 'verify' || id.startsWith(GATE_JOB);
      return environments.wholeOf({ runId, project }, isCheck ? { CI: 'true' } : {});
    },

    async conclude(job, exitCode) {
      const [author, holder] = [authorOf(job), holderOf(job)];
      if (!copies.has(job.id)) {
        if (author && holder) await ownership.leave(holder, job.id, author);
        return;
      }
      try {
        if (holder && exitCode === 0 && copies.takesFixes(job.id)) await bringFixes(holder, job.id);
      } finally {
        await copies.remove(job.id);
      }
    },
  };
}
