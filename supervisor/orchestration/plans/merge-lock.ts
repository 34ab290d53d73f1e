import { sessionBusy } from '../../../protocol/events/index.js';
import { cancelJob, MERGE_JOB } from '../../../protocol/requests/index.js';
import {
  type Capability,
  type HookHandler,
  on,
  onEvent,
  type Projection,
  type Store,
} from '../../core/index.js';
import type { Jobs, PostedRequests } from '../../nodes/index.js';
import { type RunRow, type Runs, runUpdated } from '../../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE merge_locks (
     plan_id TEXT NOT NULL, project TEXT NOT NULL, run_id TEXT NOT NULL UNIQUE REFERENCES runs (id), merged TEXT,
     PRIMARY KEY (plan_id, project));`,
];

/** A merge in a task's worktree that is not on the plan's branch yet. */
export interface Merged {
  attemptId: string;
  commit: string;
  tipCommit: string;
  /** The job that verifies it, or null if there is nothing new to verify. */
  jobId: string | null;
  /** How many such jobs were lost. */
  losses: number;
  /** `commit` holds what an earlier such job has changed. */
  hasFixes?: boolean;
}

export interface MergeLockDeps {
  store: Store;
  posted: PostedRequests;
  jobs: Jobs;
  runs: Runs;
}

/** Lets one task at a time merge into a plan's branch. One that stops on the way gives up its turn. */
export class MergeLock implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];

  constructor(private readonly deps: MergeLockDeps) {
    const { store, runs } = deps;
    store.migrate('merges', MIGRATIONS);
    this.projections = [
      onEvent(sessionBusy, (event) => {
        const run = runs.lifecycle.runOf(event);
        if (run) this.release(run);
      }),
    ];
    this.hookHandlers = [
      on(runUpdated, (run) => {
        if (run.state !== 'verifying') this.release(run);
      }),
    ];
  }

  /** Gives whether it is the run's turn. */
  take({ id, plan_id, project }: RunRow): boolean {
    this.deps.store
      .statement('INSERT OR IGNORE INTO merge_locks VALUES (?, ?, ?, NULL)')
      .run(plan_id, project, id);
    return this.rowOf(id) !== undefined;
  }

  mergedBy(runId: string): Merged | undefined {
    const merged = this.rowOf(runId)?.merged;
    return merged ? JSON.parse(merged) : undefined;
  }

  /** Gives false if the run has lost its turn meanwhile. */
  save(runId: string, merged: Merged | null): boolean {
    return (
      this.deps.store
        .statement('UPDATE merge_locks SET merged = ? WHERE run_id = ?')
        .run(merged && JSON.stringify(merged), runId).changes > 0
    );
  }

  release({ id: runId, plan_id, node_id: nodeId }: RunRow): void {
    const { store, posted, jobs, runs } = this.deps;
    if (plan_id === null || !this.rowOf(runId)) return;

    store.transaction(() => {
      store.statement('DELETE FROM merge_locks WHERE run_id = ?').run(runId);
      for (const jobId of jobs.runningOf(runId).filter((id) => id.startsWith(MERGE_JOB)))
        posted.post({ nodeId, runId }, cancelJob, `${jobId}/cancel`, { jobId });
      for (const other of runs.table.liveOnNode(nodeId)) {
        if (other.plan_id === plan_id && other.phase === 'verifying' && other.id !== runId)
          runs.lifecycle.change(other.id, { news: 'it may merge now' });
      }
    });
  }

  private rowOf(runId: string): { merged: string | null } | undefined {
    return this.deps.store
      .statement<{ merged: string | null }>('SELECT merged FROM merge_locks WHERE run_id = ?')
      .get(runId);
  }
}
