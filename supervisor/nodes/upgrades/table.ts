import { NodeUpgrade, Upgrade } from '../../../protocol/commands/index.js';
import type { Node } from '../../../protocol/records/index.js';
import { column, newId, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE upgrades (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, state TEXT NOT NULL, version TEXT NOT NULL, build TEXT NOT NULL,
     created_at TEXT NOT NULL);
   CREATE TABLE upgrade_nodes (
     upgrade_id TEXT NOT NULL REFERENCES upgrades (id), node_id TEXT NOT NULL, node TEXT NOT NULL, state TEXT NOT NULL,
     detail TEXT, UNIQUE (upgrade_id, node_id));`,
];

const COLUMNS = { ...Upgrade.omit({ nodes: true, temporalUrl: true }).shape, position: column.generated };
const NODE_COLUMNS = { ...NodeUpgrade.shape, upgradeId: column.text, nodeId: column.text };

export type UpgradeRow = RowOf<typeof COLUMNS>;
export type NodeUpgradeRow = RowOf<typeof NODE_COLUMNS>;

export class UpgradeTable {
  private readonly table: Table<'upgrades', typeof COLUMNS>;
  private readonly nodeTable: Table<'upgradeNodes', typeof NODE_COLUMNS>;

  constructor(store: Store) {
    store.migrate('upgrades', MIGRATIONS);
    this.table = store.table('upgrades', COLUMNS);
    this.nodeTable = store.table('upgradeNodes', NODE_COLUMNS);
  }

  find(id: string): UpgradeRow | undefined {
    return this.table.find({ id });
  }

  running(): UpgradeRow | undefined {
    return this.table.find({ state: 'running' });
  }

  newestFirst(before: number, limit: number): UpgradeRow[] {
    return this.table.newestFirst({}, limit, before);
  }

  add(version: string, build: string, nodes: Node[]): Omit<UpgradeRow, 'position'> {
    const id = newId('u', (taken) => this.table.has({ id: taken }));
    const upgrade = { id, state: 'running' as const, version, build, createdAt: new Date().toISOString() };
    this.table.insert(upgrade);
    for (const node of nodes)
      this.nodeTable.insert({ upgradeId: id, nodeId: node.id, node: node.name, state: 'pending' });
    return upgrade;
  }

  setState(id: string, state: Upgrade['state']): void {
    this.table.update({ id }, { state });
  }

  nodesOf(upgradeId: string): NodeUpgradeRow[] {
    return this.nodeTable.all({ upgradeId });
  }

  setNodeState(upgradeId: string, nodeId: string, state: NodeUpgrade['state'], detail: string | null): void {
    this.nodeTable.update({ upgradeId, nodeId }, { state, detail });
  }
}
