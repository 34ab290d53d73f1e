import { EventEmitter } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../platform/attempt.js';
import { awakeMs } from '../../platform/awake-clock.js';
import type { Logger } from '../../platform/log.js';
import {
  cpuTimeMs,
  endProcessesByEnv,
  findProcessesByEnv,
  isAlive,
  ProcessIdentity,
} from '../../platform/processes.js';
import { ActivityClock } from '../../platform/activity-clock.js';
import { pollFor } from '../../platform/waiting.js';
import { type JobEnd, jobFinished, jobStarted } from '../../protocol/events/index.js';
import { shorten } from '../../protocol/text.js';
import type { EventSink, Origin } from '../link/index.js';
import type { IsOpenRun } from '../storage/keep-pruning.js';
import { RecordFolder } from '../storage/record-folder.js';
import { JobFiles } from './job-files.js';

const JOB_MARKER = 'HAL_JOB';
const POLL_MS = 100;
/** Few, as reading a job's CPU time scans all processes. */
const SAMPLES_PER_STALL = 5;
/** A smaller shift of a deadline is not worth a write. */
const DEADLINE_SLACK_MS = 2000;

const JobRecord = z.object({
  id: z.string(),
  /** An install belongs to no run. */
  runId: z.string().nullable(),
  project: z.string(),
  command: z.string(),
  /** A session started it, and gets a message when it ends. */
  wakesSession: z.boolean().optional(),
  deadline: z.number(),
  /** How long it may print nothing and use no CPU. */
  stallMs: z.number().optional(),
  process: ProcessIdentity.nullable(),
  /** Why Hal is ending the job. It is written first, so that the exit status is not taken for the job's own. */
  endedBy: z.enum(['timed_out', 'stalled', 'cancelled']).nullable(),
  finished: z.boolean(),
});
type JobRecord = z.infer<typeof JobRecord>;

export type NewJob = Pick<JobRecord, 'id' | 'runId' | 'project' | 'command' | 'wakesSession' | 'stallMs'> & {
  directory: string;
  timeoutMs: number;
  variables?: Record<string, string>;
};

export type JobRef = Pick<JobRecord, 'id' | 'runId' | 'project' | 'wakesSession'>;

export interface JobHooks {
  /** Returns the job's environment. */
  prepare(job: JobRef): Promise<NodeJS.ProcessEnv>;
  /**
   * Called after the job's processes end and before `jobFinished`. May be repeated after a crash. `exitedUnseenAt` is
   * given if all of them ended while the agent was down.
   */
  afterExit(job: JobRef, exitCode: number | null, exitedUnseenAt: number | undefined): Promise<void>;
  /** In place of `afterExit`, for a job of which only the id is left. */
  afterLoss(jobId: string): Promise<void>;
}

/** Long shell commands. They run detached and outlive the agent, whose next start picks them up. */
export class Jobs {
  readonly changes = new EventEmitter<{ finished: [job: JobRef] }>();

  private readonly records: RecordFolder<JobRecord>;
  private readonly running = new Map<string, { job: JobRecord; finished: Promise<void> }>();

  constructor(
    private readonly folder: string,
    private readonly hooks: JobHooks,
    private readonly sink: EventSink,
    private readonly log: Logger,
  ) {
    this.records = new RecordFolder(folder, JobRecord);
    for (const job of this.records.all()) if (!job.finished) this.follow(job, Promise.resolve());
  }

  get runningIds(): string[] {
    return [...this.running.keys()];
  }

  /** Ends each of these jobs that has no record, and reports it as lost. By default, all that have a folder. */
  async endLost(
    ids: string[] = readdirSync(this.folder).filter((name) => !name.includes('.')),
  ): Promise<void> {
    for (const id of ids.filter((known) => !this.has(known))) {
      await endProcessesByEnv(JOB_MARKER, [id]);
      await this.hooks.afterLoss(id).catch(this.warnOfUnrecordedFiles(id));
      const files = this.filesOf({ id });
      // Its exit status proves nothing: only the record told whether Hal had ended it.
      const end = { jobId: id, outcome: 'lost', exitCode: null, output: files.outputTail() } as const;
      this.sink.emit(jobFinished, { key: keyOf(id, 'finished') }, end);
      // If the folder stays, the next start repeats an event that the supervisor drops.
      attempt(() => files.setAside());
    }
  }

  prune(isOpenRun: IsOpenRun): void {
    this.records.prune(
      ({ finished, runId }) => finished && (runId === null || !isOpenRun(runId)),
      (old) => this.filesOf(old).remove(),
    );
  }

  /** Starts a job unless one with its id has been started before. */
  start({ directory, timeoutMs, variables, ...settings }: NewJob): void {
    if (this.has(settings.id)) return;

    const job: JobRecord = {
      ...settings,
      deadline: Date.now() + timeoutMs,
      process: null,
      endedBy: null,
      finished: false,
    };
    this.records.put(job.id, job);
    this.follow(job, this.launch(job, directory, variables));
  }

  has(jobId: string): boolean {
    return this.running.has(jobId) || this.records.get(jobId) !== undefined;
  }

  hasFinished(jobId: string): boolean {
    return this.records.get(jobId)?.finished ?? false;
  }

  exitedAt(jobId: string): number | undefined {
    return this.filesOf({ id: jobId }).exitedAt();
  }

  runIdOf(jobId: string): string | null {
    return this.records.get(jobId)?.runId ?? null;
  }

  anyRunning(matches: (job: JobRecord) => boolean): boolean {
    return [...this.running.values()].some(({ job }) => matches(job));
  }

  runningOf(runId: string): Pick<JobRecord, 'id' | 'command' | 'wakesSession'>[] {
    return [...this.running.values()].map(({ job }) => job).filter((job) => job.runId === runId);
  }

  async cancel(matches: (job: JobRecord) => boolean): Promise<void> {
    const chosen = [...this.running.values()].filter(({ job }) => matches(job));
    for (const { job } of chosen) job.endedBy ??= 'cancelled';
    await Promise.all(chosen.map(({ finished }) => finished));
  }

  /** Emits the jobs' events again for a restored supervisor, which drops duplicates. */
  replayEvents(since: number): void {
    for (const job of this.records.changedSince(since)) {
      this.emitStarted(job);
      if (job.finished) this.emitFinished(job);
    }
  }

  private async launch(job: JobRecord, directory: string, variables: NewJob['variables']): Promise<void> {
    this.filesOf(job).create();
    const env = { ...(await this.hooks.prepare(job)), ...variables, [JOB_MARKER]: job.id };
    if (job.endedBy) return;
    await this.filesOf(job).launch(job.command, directory, env, (process) => {
      job.process = process;
      this.save(job);
    });
  }

  private emitStarted(job: JobRecord): void {
    this.sink.emit(jobStarted, originOf(job, 'started'), {
      jobId: job.id,
      command: shorten(job.command, 1000),
      wakesSession: job.wakesSession,
    });
  }

  private follow(job: JobRecord, launched: Promise<void>): void {
    this.emitStarted(job);
    const logError = (err: unknown): void =>
      this.log.error({ err, jobId: job.id, runId: job.runId }, 'A job could not be run.');
    // A process that ended while the agent was down says nothing about its group's id now.
    const endedUnseen = job.process !== null && !isAlive(job.process);
    const finished = launched
      .catch(logError)
      .then(() => this.finish(job, endedUnseen ? undefined : (job.process ?? undefined)))
      .catch(logError)
      .finally(() => {
        this.running.delete(job.id);
        this.changes.emit('finished', job);
      });
    this.running.set(job.id, { job, finished });
  }

  private async finish(job: JobRecord, leader: ProcessIdentity | undefined): Promise<void> {
    const files = this.filesOf(job);
    // Check the exit file too: the wrapper stays alive while a background process holds its output.
    const isRunning = (): boolean =>
      job.process !== null && isAlive(job.process) && files.exitCode() === null;
    const hasStalled = stallDetector(job, files);
    const timeoutMs = job.deadline - Date.now();
    const endsAt = awakeMs() + timeoutMs;
    await pollFor(
      () => {
        this.postponeDeadline(job, endsAt - awakeMs());
        return !isRunning() || job.endedBy !== null || hasStalled();
      },
      { timeoutMs, intervalMs: POLL_MS },
    );

    if (isRunning()) job.endedBy ??= hasStalled() ? 'stalled' : 'timed_out';
    if (job.endedBy) this.save(job);
    const hasEndedUnseen = !leader && findProcessesByEnv(JOB_MARKER, [job.id]).length === 0;
    await endProcessesByEnv(JOB_MARKER, [job.id], leader);

    await this.hooks
      .afterExit(job, job.endedBy ? null : files.exitCode(), hasEndedUnseen ? files.exitedAt() : undefined)
      .catch(this.warnOfUnrecordedFiles(job.id));
    this.emitFinished(job);
    this.save({ ...job, finished: true });
    files.shortenOutput();
  }

  private warnOfUnrecordedFiles(jobId: string): (err: unknown) => void {
    return (err) => this.log.warn({ err, jobId }, 'What a job did to the files could not be recorded.');
  }

  /** The recorded deadline is by the wall clock, so it moves after a sleep, for the agent's next start. */
  private postponeDeadline(job: JobRecord, leftMs: number): void {
    const deadline = Date.now() + leftMs;
    if (deadline - job.deadline < DEADLINE_SLACK_MS) return;
    job.deadline = deadline;
    this.save(job);
  }

  private emitFinished(job: JobRecord): void {
    const files = this.filesOf(job);
    const exitCode = job.endedBy ? null : files.exitCode();
    const outcome: JobEnd['outcome'] = job.endedBy ?? (exitCode === null ? 'lost' : 'exited');
    const output = files.outputTail();
    this.sink.emit(jobFinished, originOf(job, 'finished'), { jobId: job.id, outcome, exitCode, output });
  }

  /** Only logs a failure, so that a full disk does not abandon a running job. */
  private save(job: JobRecord): void {
    try {
      this.records.put(job.id, job);
    } catch (err) {
      this.log.error({ err, jobId: job.id, runId: job.runId }, 'A job could not be recorded.');
    }
  }

  private filesOf({ id }: Pick<JobRecord, 'id'>): JobFiles {
    return new JobFiles(join(this.folder, id));
  }
}

function stallDetector({ id, stallMs, process }: JobRecord, files: JobFiles): () => boolean {
  if (stallMs === undefined) return () => false;
  const pulse = new ActivityClock();
  let [stamp, readAt] = [files.outputStamp(), awakeMs()];

  return () => {
    if (awakeMs() - readAt >= stallMs / SAMPLES_PER_STALL) {
      if (stamp !== files.outputStamp()) pulse.beat();
      pulse.recordCpuTime(cpuTimeMs(findProcessesByEnv(JOB_MARKER, [id], process ?? undefined)));
      [stamp, readAt] = [files.outputStamp(), awakeMs()];
    }
    return pulse.quietMs - (awakeMs() - readAt) >= stallMs;
  };
}

function originOf({ id, project, runId }: JobRecord, moment: 'started' | 'finished'): Origin {
  return { project, runId, key: keyOf(id, moment) };
}

function keyOf(id: string, moment: 'started' | 'finished'): string {
  return `job/${id}/${moment}`;
}
