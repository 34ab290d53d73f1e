import { MERGE_JOB } from '../../../protocol/requests/index.js';
import { type Capability, column, on, type Table } from '../../core/index.js';
import { type RunServices, runUpdated, type StoredRun } from '../../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE merge_locks (
     plan_id TEXT NOT NULL, project TEXT NOT NULL, run_id TEXT NOT NULL UNIQUE REFERENCES runs (id), merged TEXT,
     PRIMARY KEY (plan_id, project));`,
  'ALTER TABLE merge_locks DROP COLUMN merged;',
];
const COLUMNS = { planId: column.text, project: column.text, runId: column.text };

/** Lets one task at a time merge into a plan's branch. One that stops on the way loses the lock. */
export class MergeLock implements Capability {
  readonly hookHandlers = [on(runUpdated, (run) => run.state !== 'verifying' && this.release(run))];
  private readonly table: Table<'mergeLocks', typeof COLUMNS>;

  constructor(private readonly deps: RunServices) {
    this.table = deps.store.migrate('merges', MIGRATIONS).table('mergeLocks', COLUMNS);
  }

  /** Gives whether the run may merge now. A verify from an earlier try has to end first. */
  take(run: StoredRun): boolean {
    this.table.insert({ planId: run.planId ?? '', project: run.project, runId: run.id }, 'ignore');
    return this.isHeldBy(run.id) && this.cancelJobs(run) === 0;
  }

  isHeldBy(runId: string): boolean {
    return this.table.has({ runId });
  }

  release(run: StoredRun): void {
    const { store, runs } = this.deps;
    const { id: runId, planId, nodeId } = run;
    if (planId === null || !this.isHeldBy(runId)) return;

    store.transaction(() => {
      this.table.delete({ runId });
      this.cancelJobs(run);
      for (const { id } of runs.table.live({ nodeId, planId, phase: 'verifying' }))
        if (id !== runId) runs.lifecycle.change(id, { signal: 'mergeLockFreed' });
    });
  }

  private cancelJobs({ id: runId, nodeId }: StoredRun): number {
    return this.deps.jobs.cancelRunning({ nodeId, runId }, MERGE_JOB);
  }
}
