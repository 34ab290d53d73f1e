import { Need } from '../../../protocol/environment/report.js';
import type { Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE provision_needs (
     node_id TEXT NOT NULL REFERENCES nodes, digest TEXT NOT NULL, project TEXT NOT NULL, need TEXT NOT NULL,
     state TEXT NOT NULL, approval_id TEXT UNIQUE REFERENCES approvals (id), PRIMARY KEY (node_id, digest));
   CREATE TABLE provisions (node_id TEXT PRIMARY KEY REFERENCES nodes, key TEXT NOT NULL UNIQUE);`,
];

/** A need is `declined` once it was denied, has failed, or was told of with no command. It is not raised again. */
export type NeedState = 'new' | 'asking' | 'approved' | 'installing' | 'declined';

export interface OpenNeed {
  nodeId: string;
  /** The install runs in its directory. Only one of Hal's own suggestions can be another project's too. */
  project: string;
  need: Need;
  state: NeedState;
  approvalId: string | null;
}

/** What each node lacks, and which workflow is seeing to it. */
export class NeedTable {
  constructor(private readonly store: Store) {
    store.migrate('provisioning', MIGRATIONS);
  }

  ofNode(nodeId: string): OpenNeed[] {
    return this.select('node_id = ? ORDER BY rowid', nodeId);
  }

  ofProject(project: string): OpenNeed[] {
    return this.select('project = ?', project);
  }

  ofApproval(approvalId: string): OpenNeed | undefined {
    return this.select('approval_id = ?', approvalId)[0];
  }

  put({ nodeId, project, need, state, approvalId }: OpenNeed): void {
    this.store
      .statement(
        `INSERT INTO provision_needs VALUES (@nodeId, @digest, @project, @need, @state, @approvalId)
         ON CONFLICT (node_id, digest) DO UPDATE SET project = @project, need = @need, state = @state, approval_id = @approvalId`,
      )
      .run({ nodeId, digest: need.digest, project, need: JSON.stringify(need), state, approvalId });
  }

  remove({ nodeId, need }: OpenNeed): void {
    this.store
      .statement('DELETE FROM provision_needs WHERE node_id = ? AND digest = ?')
      .run(nodeId, need.digest);
  }

  workflowOf(nodeId: string): string | undefined {
    return this.store.statement<{ key: string }>('SELECT key FROM provisions WHERE node_id = ?').get(nodeId)
      ?.key;
  }

  nodeOf(key: string): string | undefined {
    return this.store.statement<{ node_id: string }>('SELECT node_id FROM provisions WHERE key = ?').get(key)
      ?.node_id;
  }

  setWorkflow(nodeId: string, key: string | null): void {
    if (key === null) this.store.statement('DELETE FROM provisions WHERE node_id = ?').run(nodeId);
    else this.store.statement('INSERT INTO provisions VALUES (?, ?)').run(nodeId, key);
  }

  private select(clause: string, value: string): OpenNeed[] {
    return this.store
      .statement<Omit<OpenNeed, 'need'> & { need: string }>(
        `SELECT node_id AS nodeId, project, need, state, approval_id AS approvalId FROM provision_needs WHERE ${clause}`,
      )
      .all(value)
      .map((row) => ({ ...row, need: Need.parse(JSON.parse(row.need)) }));
  }
}
