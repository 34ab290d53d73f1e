import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE usage_windows (
     key TEXT PRIMARY KEY, node_id TEXT NOT NULL, harness TEXT NOT NULL, model TEXT, model_name TEXT, provider TEXT NOT NULL,
     per_model INTEGER NOT NULL, opens_at INTEGER NOT NULL, is_known INTEGER NOT NULL, failed_openings INTEGER NOT NULL,
     announced_for INTEGER NOT NULL);
   CREATE TABLE usage_waits (
     run_id TEXT NOT NULL UNIQUE REFERENCES runs (id), window_key TEXT, own_model TEXT, own_model_name TEXT, fallback TEXT);
   CREATE INDEX usage_waits_by_window ON usage_waits (window_key);`,
];

const WINDOW_COLUMNS = {
  key: column.text,
  /** A sign-in belongs to one harness on one node. */
  nodeId: column.text,
  harness: column.text,
  /** The model that was refused as a run names it, with null for the harness's default, and as the harness names it. */
  model: column.textOrNull,
  modelName: column.textOrNull,
  provider: column.text,
  perModel: column.flag,
  opensAt: column.number,
  isKnown: column.flag,
  failedOpenings: column.number,
  /** The time that people were told. Windows that share it share one notice. */
  announcedFor: column.number,
};
/** A usage limit that a run has met. It is kept a while after it opens, in case it closes again. */
export type UsageWindow = RowOf<typeof WINDOW_COLUMNS>;

const WAIT_COLUMNS = {
  runId: column.text,
  /** Null once that window has let the run go. */
  windowKey: column.textOrNull,
  ownModel: column.textOrNull,
  ownModelName: column.textOrNull,
  /** The model that it works on meanwhile. */
  fallback: column.textOrNull,
};
/** A run that a window holds, or has sent to fallback_model. */
export type UsageWait = RowOf<typeof WAIT_COLUMNS>;

export interface UsageTables {
  windows: Table<'usageWindows', typeof WINDOW_COLUMNS>;
  waits: Table<'usageWaits', typeof WAIT_COLUMNS>;
}

export function openUsageTables(store: Store): UsageTables {
  store.migrate('usage-windows', MIGRATIONS);
  return {
    windows: store.table('usageWindows', WINDOW_COLUMNS),
    waits: store.table('usageWaits', WAIT_COLUMNS),
  };
}

export function providerOfModel(model: string): string {
  return model.replace(/\/.*/s, '');
}
