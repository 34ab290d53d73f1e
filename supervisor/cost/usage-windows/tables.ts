import * as z from 'zod';
import { LimitScope } from '../../../protocol/turns.js';
import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE usage_windows (
     key TEXT PRIMARY KEY, node_id TEXT NOT NULL, harness TEXT NOT NULL, provider TEXT NOT NULL, scope TEXT NOT NULL,
     refused_models TEXT NOT NULL, opens_at INTEGER NOT NULL, is_known INTEGER NOT NULL, failed_openings INTEGER NOT NULL,
     announced_for INTEGER NOT NULL, alert TEXT NOT NULL);
   CREATE TABLE usage_waits (
     run_id TEXT NOT NULL UNIQUE REFERENCES runs (id), window_key TEXT, own_model TEXT, fallback TEXT, fallback_error TEXT);
   CREATE INDEX usage_waits_by_window ON usage_waits (window_key);`,
];

const WINDOW_COLUMNS = {
  key: column.text,
  /** A sign-in belongs to one harness on one node. */
  nodeId: column.text,
  harness: column.text,
  provider: column.text,
  scope: LimitScope,
  /** As runs name them, with null for the harness's default, and as the harness names them. */
  refusedModels: column.json(z.array(z.string().nullable())),
  opensAt: column.number,
  isKnown: column.flag,
  failedOpenings: column.number,
  /** The time that people were told. Windows that share it share one notice. */
  announcedFor: column.number,
  /** What people are told instead, if its end is not known. */
  alert: column.text,
};
/** A usage limit that a run has met. It is kept a while after it opens, in case it closes again. */
export type UsageWindow = RowOf<typeof WINDOW_COLUMNS>;

const WAIT_COLUMNS = {
  runId: column.text,
  /** Null once that window has let the run go. */
  windowKey: column.textOrNull,
  /** The model that it returns to, and the one that it works on meanwhile. Both are null for a run that only waits. */
  ownModel: column.textOrNull,
  fallback: column.textOrNull,
  fallbackError: column.textOrNull,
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

export function covers({ refusedModels, scope, provider }: UsageWindow, model: string | null): boolean {
  if (scope === 'harness' || refusedModels.includes(model)) return true;
  return scope === 'provider' && model !== null && providerOfModel(model) === provider;
}

export function providerOfModel(model: string): string {
  return model.replace(/\/.*/s, '');
}
