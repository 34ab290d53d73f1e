import * as z from 'zod';
import { Need } from '../../../protocol/environment/report.js';
import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE provision_needs (
     node_id TEXT NOT NULL REFERENCES nodes, digest TEXT NOT NULL, project TEXT NOT NULL, need TEXT NOT NULL,
     state TEXT NOT NULL, approval_id TEXT UNIQUE REFERENCES approvals (id), PRIMARY KEY (node_id, digest));
   CREATE TABLE provisions (node_id TEXT PRIMARY KEY REFERENCES nodes, key TEXT NOT NULL UNIQUE);`,
  'UPDATE workflows SET node_id = provisions.node_id FROM provisions WHERE provisions.key = workflows.key; DROP TABLE provisions;',
];

const COLUMNS = {
  nodeId: column.text,
  digest: column.text,
  /** The install runs in its directory. Projects share a need only if Hal has suggested its command. */
  project: column.text,
  need: column.json(Need),
  /** A need is `declined` once it was denied, has failed, or was told of with no command. It is not raised again. */
  state: z.enum(['new', 'asking', 'approved', 'installing', 'declined']),
  approvalId: column.textOrNull,
};

export type NeedRow = Omit<RowOf<typeof COLUMNS>, 'digest'>;

/** What each node lacks. */
export class NeedTable {
  private readonly needs: Table<'provisionNeeds', typeof COLUMNS>;

  constructor(store: Store) {
    this.needs = store.migrate('provisioning', MIGRATIONS).table('provisionNeeds', COLUMNS);
  }

  ofNode(nodeId: string): NeedRow[] {
    return this.needs.all({ nodeId });
  }

  ofProject(project: string): NeedRow[] {
    return this.needs.all({ project });
  }

  ofApproval(approvalId: string): NeedRow | undefined {
    return this.needs.find({ approvalId });
  }

  put(open: NeedRow): void {
    this.needs.insert({ ...open, digest: open.need.digest }, 'update');
  }

  remove({ nodeId, need }: NeedRow): void {
    this.needs.delete({ nodeId, digest: need.digest });
  }
}
