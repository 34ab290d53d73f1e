import * as z from 'zod';
import { column, type RowOf } from '../store/columns.js';
import type { Store } from '../store/store.js';
import type { SchemaOf, Table } from '../store/table.js';

const MIGRATIONS = [
  `CREATE TABLE workflows (
     key TEXT PRIMARY KEY, type TEXT NOT NULL, name TEXT NOT NULL, generation INTEGER NOT NULL DEFAULT 1,
     version INTEGER NOT NULL DEFAULT 1, started INTEGER NOT NULL DEFAULT 0, closed INTEGER NOT NULL DEFAULT 0);`,
  `ALTER TABLE workflows ADD COLUMN code_version TEXT;
   ALTER TABLE workflows ADD COLUMN listener TEXT;
   ALTER TABLE workflows ADD COLUMN node_id TEXT;
   ALTER TABLE workflows ADD COLUMN payload TEXT;
   CREATE INDEX open_workflows ON workflows (closed, node_id);
   UPDATE outbox SET kind = 'workflow.terminate', payload = json_set(payload, '$.reason', 'Hal was upgraded.')
     WHERE kind IN ('workflow.news', 'workflow.signal');
   DELETE FROM outbox WHERE kind = 'run.sweep';
   DROP TABLE IF EXISTS unread_news;
   DELETE FROM migrations WHERE capability = 'sweep';`,
  `ALTER TABLE workflows ADD COLUMN closed_at TEXT;
   UPDATE workflows SET closed_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE closed;`,
];

const COLUMNS = {
  key: column.text,
  type: column.text,
  /** The id of its first generation. */
  name: column.text,
  generation: column.generated,
  /** Rises with each signal. */
  version: column.generated,
  /** Temporal has accepted this generation. */
  started: column.flag,
  closed: column.flag,
  closedAt: column.textOrNull,
  /** Of the workflow code that this generation was made for. */
  codeVersion: column.textOrNull,
  /** The id of the child workflow that gets the signals at present. */
  listener: column.textOrNull,
  /** A node whose return it may be waiting for. */
  nodeId: column.textOrNull,
  /** What it works on, where no other table has that. */
  payload: column.json(z.unknown()),
};

export type RegisteredWorkflow = RowOf<typeof COLUMNS>;
export type WorkflowsSchema = SchemaOf<'workflows', typeof COLUMNS>;
export type RegistryTable = Table<'workflows', typeof COLUMNS>;

export function openRegistryTable(store: Store): RegistryTable {
  return store.migrate('workflows', MIGRATIONS).table('workflows', COLUMNS);
}

export function workflowIdOf({ name, generation }: RegisteredWorkflow): string {
  return generation > 1 ? `${name}-generation-${generation}` : name;
}
