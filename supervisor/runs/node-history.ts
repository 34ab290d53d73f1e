import {
  type Capability,
  column,
  on,
  queryBuilder,
  type SchemaOf,
  type Store,
  type Table,
} from '../core/index.js';
import { runPlaced } from './hooks.js';
import type { StoredRun } from './run.js';
import type { RunsSchema } from './table.js';

const MIGRATIONS = [
  `CREATE TABLE stays (
     run_id TEXT NOT NULL REFERENCES runs (id), node_id TEXT NOT NULL, has_snapshots INTEGER NOT NULL DEFAULT 1,
     PRIMARY KEY (run_id, node_id)) WITHOUT ROWID;
   CREATE INDEX stays_with_snapshots ON stays (node_id) WHERE has_snapshots;`,
];

const COLUMNS = { runId: column.text, nodeId: column.text, hasSnapshots: column.flag };

/** The nodes that each run has been on. */
export class RunNodeHistory implements Capability {
  readonly hookHandlers = [
    on(runPlaced, ({ id, nodeId }) => this.table.insert({ runId: id, nodeId }, 'ignore')),
  ];
  private readonly table: Table<'stays', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('stays', MIGRATIONS).table('stays', COLUMNS);
  }

  has(runId: string, nodeId: string): boolean {
    return this.table.has({ runId, nodeId });
  }

  /** The runs that ended before a time, and of which a node may still have snapshots. */
  withOldSnapshots(nodeId: string, time: string): StoredRun[] {
    return this.store.queries.all(
      queryBuilder<RunsSchema & SchemaOf<'stays', typeof COLUMNS>>()
        .selectFrom('stays')
        .innerJoin('runs', 'id', 'runId')
        .selectAll('runs')
        .where('stays.nodeId', '=', nodeId)
        .where((is) => is.ref('hasSnapshots'))
        .where('endedAt', '<', time),
    );
  }

  markPruned(runId: string, nodeId: string): void {
    this.table.update({ runId, nodeId }, { hasSnapshots: false });
  }
}
