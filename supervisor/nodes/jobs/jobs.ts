import { JobEnd, jobFinished, jobStarted } from '../../../protocol/events/index.js';
import { cancelJob } from '../../../protocol/requests/index.js';
import {
  type Capability,
  column,
  type CoreServices,
  onEvent,
  type RowOf,
  type SchemaOf,
  type Table,
} from '../../core/index.js';
import { jobEnded } from '../hooks.js';
import type { PostedRequests } from '../hub/posted-requests.js';

const MIGRATIONS = [
  `CREATE TABLE jobs (
     id TEXT PRIMARY KEY, node_id TEXT NOT NULL, run_id TEXT, command TEXT NOT NULL, wakes_session INTEGER NOT NULL,
     outcome TEXT, exit_code INTEGER, output TEXT);
   CREATE INDEX running_jobs_by_run ON jobs (run_id) WHERE outcome IS NULL;
   CREATE INDEX jobs_by_run ON jobs (run_id);`,
];

/** A command that kills its own shell looks like a reboot, and would be run again for ever. */
const MOST_TRIES = 5;

/** How many of a run's newest jobs its report lists, and so retention keeps. */
export const REPORTED_JOBS = 100;

const COLUMNS = {
  id: column.text,
  nodeId: column.text,
  runId: column.textOrNull,
  command: column.text,
  /** A session has asked for it. */
  wakesSession: column.flag,
  /** Null while it runs. */
  outcome: JobEnd.shape.outcome.nullable(),
  exitCode: column.numberOrNull,
  /** Null while it runs, and once retention has taken it. */
  output: column.textOrNull,
};
export type JobsSchema = SchemaOf<'jobs', typeof COLUMNS>;

export type JobOutline = Pick<RowOf<typeof COLUMNS>, 'id' | 'command' | 'outcome' | 'exitCode'>;
export type EndedJob = JobEnd & Pick<RowOf<typeof COLUMNS>, 'nodeId' | 'runId' | 'command' | 'wakesSession'>;

/** The job was lost or cancelled, so its end does not show whether the command works. */
export function wasCutOff({ outcome }: JobEnd): boolean {
  return outcome === 'lost' || outcome === 'cancelled';
}

/** The jobs of all nodes, as their events tell. */
export class Jobs implements Capability {
  readonly projections = [
    onEvent(jobStarted, ({ node, runId }, { jobId: id, command, wakesSession = false }) => {
      if (node) this.table.insert({ id, nodeId: node.id, runId, command, wakesSession }, 'ignore');
    }),
    onEvent(jobFinished, ({ node }, end) => {
      const job = this.table.find({ id: end.jobId, nodeId: node?.id, outcome: null });
      if (!job) return;
      this.table.update({ id: job.id }, end);
      this.deps.hooks.call(jobEnded, { ...job, ...end });
    }),
  ];
  private readonly table: Table<'jobs', typeof COLUMNS>;

  constructor(private readonly deps: CoreServices & { posted: PostedRequests }) {
    this.table = deps.store.migrate('jobs', MIGRATIONS).table('jobs', COLUMNS);
  }

  /**
   * Takes a job one step towards its end: starts it, also anew if it was cut off. Gives undefined while it runs, and
   * is then to be called again when it has ended.
   */
  async runToEnd(name: string, start: (jobId: string) => Promise<unknown>): Promise<JobEnd | undefined> {
    for (let tries = 1; ; tries++) {
      const jobId = `${name}-${tries}`;
      const end = this.endOf(jobId);
      if (!end && !this.has(jobId)) await start(jobId);
      if (!end || !wasCutOff(end) || tries === MOST_TRIES) return end;
    }
  }

  /** Cancels a run's running jobs that begin with `prefix`, and gives how many there are. */
  cancelRunning(to: { nodeId: string; runId: string }, prefix: string): number {
    const running = this.runningOf(to.runId, prefix);
    for (const jobId of running) this.deps.posted.post(to, cancelJob, `${jobId}/cancel`, { jobId });
    return running.length;
  }

  has(id: string): boolean {
    return this.table.has({ id });
  }

  endOf(jobId: string): JobEnd | undefined {
    const { outcome, exitCode = null, output } = this.table.find({ id: jobId }) ?? {};
    return outcome ? { jobId, outcome, exitCode, output: output ?? '' } : undefined;
  }

  /** Oldest first. */
  newestOf(runId: string, limit: number): JobOutline[] {
    const jobs = this.table.db.selectFrom('jobs').select(['id', 'command', 'outcome', 'exitCode']);
    return this.deps.store.queries
      .all(jobs.where('runId', '=', runId).orderBy('rowid', 'desc').limit(limit))
      .toReversed();
  }

  wakesSessionOf(runId: string): boolean {
    return this.table.has({ runId, outcome: null, wakesSession: true });
  }

  /** The ids of a run's running jobs that begin with `prefix`. */
  runningOf(runId: string, prefix: string = ''): string[] {
    return this.table.all({ runId, outcome: null }).flatMap(({ id }) => (id.startsWith(prefix) ? id : []));
  }
}
