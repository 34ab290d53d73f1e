import * as z from 'zod';
import { Need } from '../../../protocol/environment/report.js';
import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE provision_needs (
     node_id TEXT NOT NULL REFERENCES nodes, digest TEXT NOT NULL, project TEXT NOT NULL, need TEXT NOT NULL,
     state TEXT NOT NULL, approval_id TEXT UNIQUE REFERENCES approvals (id), PRIMARY KEY (node_id, digest));
   CREATE TABLE provisions (node_id TEXT PRIMARY KEY REFERENCES nodes, key TEXT NOT NULL UNIQUE);`,
];

const COLUMNS = {
  nodeId: column.text,
  digest: column.text,
  /** The install runs in its directory. Only one of Hal's own suggestions can be another project's too. */
  project: column.text,
  need: column.json(Need),
  /** A need is `declined` once it was denied, has failed, or was told of with no command. It is not raised again. */
  state: z.enum(['new', 'asking', 'approved', 'installing', 'declined']),
  approvalId: column.textOrNull,
};
const WORKFLOW_COLUMNS = { nodeId: column.text, key: column.text };

export type OpenNeed = Omit<RowOf<typeof COLUMNS>, 'digest'>;

/** What each node lacks, and which workflow is seeing to it. */
export class NeedTable {
  private readonly needs: Table<'provisionNeeds', typeof COLUMNS>;
  private readonly workflows: Table<'provisions', typeof WORKFLOW_COLUMNS>;

  constructor(store: Store) {
    store.migrate('provisioning', MIGRATIONS);
    this.needs = store.table('provisionNeeds', COLUMNS);
    this.workflows = store.table('provisions', WORKFLOW_COLUMNS);
  }

  ofNode(nodeId: string): OpenNeed[] {
    return this.needs.all({ nodeId });
  }

  ofProject(project: string): OpenNeed[] {
    return this.needs.all({ project });
  }

  ofApproval(approvalId: string): OpenNeed | undefined {
    return this.needs.find({ approvalId });
  }

  put(open: OpenNeed): void {
    this.needs.insert({ ...open, digest: open.need.digest }, 'update');
  }

  remove({ nodeId, need }: OpenNeed): void {
    this.needs.delete({ nodeId, digest: need.digest });
  }

  workflowOf(nodeId: string): string | undefined {
    return this.workflows.find({ nodeId })?.key;
  }

  nodeOf(key: string): string | undefined {
    return this.workflows.find({ key })?.nodeId;
  }

  setWorkflow(nodeId: string, key: string | null): void {
    if (key === null) this.workflows.delete({ nodeId });
    else this.workflows.insert({ nodeId, key });
  }
}
