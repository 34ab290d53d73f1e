import type { Upgrade, NodeUpgrade } from '../../../protocol/commands/index.js';
import type { Node } from '../../../protocol/records/index.js';
import { newId, type Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE upgrades (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, state TEXT NOT NULL, version TEXT NOT NULL, build TEXT NOT NULL,
     created_at TEXT NOT NULL);
   CREATE TABLE upgrade_nodes (
     upgrade_id TEXT NOT NULL REFERENCES upgrades (id), node_id TEXT NOT NULL, node TEXT NOT NULL, state TEXT NOT NULL,
     detail TEXT, UNIQUE (upgrade_id, node_id));`,
];

export type UpgradeRow = Omit<Upgrade, 'nodes' | 'temporalUrl'> & { position: number };
export type TurnRow = NodeUpgrade & { nodeId: string };

export class UpgradeTable {
  constructor(private readonly store: Store) {
    store.migrate('upgrades', MIGRATIONS);
  }

  find(id: string): UpgradeRow | undefined {
    return this.select('id = ?', id)[0];
  }

  running(): UpgradeRow | undefined {
    return this.select("state = 'running'")[0];
  }

  newestFirst(before: number, limit: number): UpgradeRow[] {
    return this.select('position < ? ORDER BY position DESC LIMIT ?', before, limit);
  }

  add(version: string, build: string, nodes: Node[]): UpgradeRow {
    const id = newId('u', (taken) => this.find(taken) !== undefined);
    const upgrade = { id, state: 'running' as const, version, build, createdAt: new Date().toISOString() };
    const { lastInsertRowid } = this.store
      .statement('INSERT INTO upgrades VALUES (NULL, @id, @state, @version, @build, @createdAt)')
      .run(upgrade);
    for (const node of nodes)
      this.store
        .statement("INSERT INTO upgrade_nodes VALUES (?, ?, ?, 'pending', NULL)")
        .run(id, node.id, node.name);
    return { ...upgrade, position: Number(lastInsertRowid) };
  }

  setState(id: string, state: Upgrade['state']): void {
    this.store.statement('UPDATE upgrades SET state = ? WHERE id = ?').run(state, id);
  }

  turnsOf(id: string): TurnRow[] {
    return this.store
      .statement<TurnRow>(
        'SELECT node_id AS nodeId, node, state, detail FROM upgrade_nodes WHERE upgrade_id = ? ORDER BY rowid',
      )
      .all(id);
  }

  setTurn(id: string, nodeId: string, state: NodeUpgrade['state'], detail: string | null): void {
    this.store
      .statement('UPDATE upgrade_nodes SET state = ?, detail = ? WHERE upgrade_id = ? AND node_id = ?')
      .run(state, detail, id, nodeId);
  }

  private select(clause: string, ...values: unknown[]): UpgradeRow[] {
    return this.store
      .statement<UpgradeRow>(
        `SELECT position, id, state, version, build, created_at AS createdAt FROM upgrades WHERE ${clause}`,
      )
      .all(...values);
  }
}
