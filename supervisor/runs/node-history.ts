import { type Capability, type HookHandler, on, type Store } from '../core/index.js';
import { runPlaced } from './hooks.js';
import type { RunRow } from './row.js';

const MIGRATIONS = [
  `CREATE TABLE stays (
     run_id TEXT NOT NULL REFERENCES runs (id), node_id TEXT NOT NULL, has_snapshots INTEGER NOT NULL DEFAULT 1,
     PRIMARY KEY (run_id, node_id)) WITHOUT ROWID;
   CREATE INDEX stays_with_snapshots ON stays (node_id) WHERE has_snapshots;`,
];

/** The nodes that each run has been on. */
export class RunNodeHistory implements Capability {
  readonly hookHandlers: HookHandler[];

  constructor(private readonly store: Store) {
    store.migrate('stays', MIGRATIONS);
    this.hookHandlers = [on(runPlaced, ({ id, node_id }) => this.add(id, node_id))];
  }

  add(runId: string, nodeId: string): void {
    this.store.statement('INSERT OR IGNORE INTO stays (run_id, node_id) VALUES (?, ?)').run(runId, nodeId);
  }

  has(runId: string, nodeId: string): boolean {
    const select = 'SELECT 1 FROM stays WHERE run_id = ? AND node_id = ?';
    return this.store.statement<object>(select).get(runId, nodeId) !== undefined;
  }

  /** The runs that ended before a time, and of which a node may still have snapshots. */
  withOldSnapshots(nodeId: string, time: string): RunRow[] {
    return this.store
      .statement<RunRow>(
        `SELECT runs.* FROM stays JOIN runs ON id = run_id WHERE stays.node_id = ? AND has_snapshots AND ended_at < ?`,
      )
      .all(nodeId, time);
  }

  markPruned(runId: string, nodeId: string): void {
    this.store
      .statement('UPDATE stays SET has_snapshots = 0 WHERE run_id = ? AND node_id = ?')
      .run(runId, nodeId);
  }
}
