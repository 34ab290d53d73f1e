import { type JobEnd, jobFinished, jobStarted } from '../../../protocol/events/index.js';
import { type Capability, type Hooks, onEvent, type Projection, type Store } from '../../core/index.js';
import { jobEnded } from '../hooks.js';

const MIGRATIONS = [
  `CREATE TABLE jobs (
     id TEXT PRIMARY KEY, node_id TEXT NOT NULL, run_id TEXT, command TEXT NOT NULL, wakes_session INTEGER NOT NULL,
     outcome TEXT, exit_code INTEGER, output TEXT);
   CREATE INDEX running_jobs_by_run ON jobs (run_id) WHERE outcome IS NULL;
   CREATE INDEX jobs_by_run ON jobs (run_id);`,
];

export interface JobOutline {
  id: string;
  command: string;
  /** Null while it runs. */
  outcome: JobEnd['outcome'] | null;
  exitCode: number | null;
}

export interface EndedJob extends JobEnd {
  nodeId: string;
  runId: string | null;
  command: string;
  wakesSession: boolean;
}

/** The jobs of all nodes, as their events tell. */
export class Jobs implements Capability {
  readonly projections: Projection[];

  constructor(
    private readonly store: Store,
    hooks: Hooks,
  ) {
    store.migrate('jobs', MIGRATIONS);

    this.projections = [
      onEvent(jobStarted, ({ node, runId }, { jobId, command, wakesSession = false }) => {
        store
          .statement(
            'INSERT OR IGNORE INTO jobs (id, node_id, run_id, command, wakes_session) VALUES (?, ?, ?, ?, ?)',
          )
          .run(jobId, node?.id, runId ?? null, command, Number(wakesSession));
      }),
      onEvent(jobFinished, ({ node }, end) => {
        const job = store
          .statement<{ run_id: string | null; command: string; wakes_session: number }>(
            `UPDATE jobs SET outcome = ?, exit_code = ?, output = ?
           WHERE id = ? AND node_id = ? AND outcome IS NULL RETURNING run_id, command, wakes_session`,
          )
          .get(end.outcome, end.exitCode, end.output, end.jobId, node?.id);
        if (job && node)
          hooks.call(jobEnded, {
            ...end,
            nodeId: node.id,
            runId: job.run_id,
            command: job.command,
            wakesSession: job.wakes_session === 1,
          });
      }),
    ];
  }

  has(jobId: string): boolean {
    return this.store.statement<object>('SELECT 1 FROM jobs WHERE id = ?').get(jobId) !== undefined;
  }

  endOf(jobId: string): JobEnd | undefined {
    return this.store
      .statement<JobEnd>(
        'SELECT id AS jobId, outcome, exit_code AS exitCode, output FROM jobs WHERE id = ? AND outcome IS NOT NULL',
      )
      .get(jobId);
  }

  /** Oldest first. */
  newestOf(runId: string, limit: number): JobOutline[] {
    const select =
      'SELECT id, command, outcome, exit_code AS exitCode FROM jobs WHERE run_id = ? ORDER BY rowid DESC LIMIT ?';
    return this.store.statement<JobOutline>(select).all(runId, limit).toReversed();
  }

  wakesSessionOf(runId: string): boolean {
    const running = 'SELECT id FROM jobs WHERE run_id = ? AND outcome IS NULL AND wakes_session';
    return this.store.statement<{ id: string }>(running).get(runId) !== undefined;
  }

  runningOf(runId: string): string[] {
    const rows = this.store
      .statement<{ id: string }>('SELECT id FROM jobs WHERE run_id = ? AND outcome IS NULL')
      .all(runId);
    return rows.map(({ id }) => id);
  }
}
