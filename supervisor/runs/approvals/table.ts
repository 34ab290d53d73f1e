import type { Approval } from '../../../protocol/records/index.js';
import { type Actor, newId, type Store, VISIBLE, visibleTo } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE approvals (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
     node_id TEXT NOT NULL REFERENCES nodes, project TEXT NOT NULL, run_id TEXT REFERENCES runs (id),
     subject TEXT NOT NULL, detail TEXT NOT NULL, options TEXT NOT NULL, decided_by TEXT, created_at TEXT NOT NULL,
     fleet_wide INTEGER NOT NULL);
   CREATE INDEX pending_approvals_by_run ON approvals (run_id) WHERE state = 'pending';
   CREATE INDEX approvals_by_run ON approvals (run_id);`,
];

const SEEN = `${VISIBLE} AND (@team IS NULL OR NOT fleet_wide)`;

export interface ApprovalRow extends Pick<
  Approval,
  'id' | 'kind' | 'state' | 'project' | 'subject' | 'detail'
> {
  position: number;
  node_id: string;
  run_id: string | null;
  /** A JSON list. */
  options: string;
  decided_by: string | null;
  created_at: string;
  /** It concerns every team, and so is none's to see. `project` only says who met it first. */
  fleet_wide: number;
}

export type NewApproval = Omit<
  ApprovalRow,
  'position' | 'id' | 'state' | 'options' | 'decided_by' | 'created_at' | 'fleet_wide'
> & { options?: string[] | undefined; fleet_wide?: number };

export class ApprovalTable {
  constructor(private readonly store: Store) {
    store.migrate('approvals', MIGRATIONS);
  }

  find(id: string): ApprovalRow | undefined {
    return this.select('id = ?', id)[0];
  }

  seenBy(actor: Actor, id: string): ApprovalRow | undefined {
    return this.select(`id = @id AND ${SEEN}`, { id, ...visibleTo(actor) })[0];
  }

  get(id: string): ApprovalRow {
    const approval = this.find(id);
    if (!approval) throw new Error(`There is no approval ${id}.`);
    return approval;
  }

  pendingOf(runId: string): ApprovalRow[] {
    return this.select("run_id = ? AND state = 'pending' ORDER BY position", runId);
  }

  allOf(runId: string): ApprovalRow[] {
    return this.select('run_id = ? ORDER BY position', runId);
  }

  pendingOfKind(kind: Approval['kind']): ApprovalRow[] {
    return this.select("kind = ? AND state = 'pending' ORDER BY position", kind);
  }

  countPending(actor: Actor): number {
    return this.select(`state = 'pending' AND ${SEEN}`, visibleTo(actor)).length;
  }

  list(
    filter: { state: string; nodeId: string | null; after: number; limit: number },
    actor: Actor,
  ): ApprovalRow[] {
    const clause = `@state IN (state, 'all') AND position > @after AND ${SEEN}
      AND coalesce(node_id = @nodeId, 1) ORDER BY position LIMIT @limit`;
    return this.select(clause, { ...filter, ...visibleTo(actor) });
  }

  add(approval: NewApproval): ApprovalRow {
    const id = newId('a', (taken) => this.find(taken) !== undefined);
    this.store
      .statement(
        `INSERT INTO approvals (id, kind, node_id, project, run_id, subject, detail, options, created_at, fleet_wide)
         VALUES (@id, @kind, @node_id, @project, @run_id, @subject, @detail, @options, @now, @fleet_wide)`,
      )
      .run({
        fleet_wide: 0,
        ...approval,
        id,
        options: JSON.stringify(approval.options ?? []),
        now: new Date().toISOString(),
      });
    return this.get(id);
  }

  save({ id, state, decided_by }: ApprovalRow): void {
    this.store
      .statement('UPDATE approvals SET state = ?, decided_by = ? WHERE id = ?')
      .run(state, decided_by, id);
  }

  addDetail(id: string, text: string): void {
    const detail = [this.get(id).detail, text].filter(Boolean).join('\n\n');
    this.store.statement('UPDATE approvals SET detail = ? WHERE id = ?').run(detail, id);
  }

  private select(clause: string, ...values: unknown[]): ApprovalRow[] {
    return this.store.statement<ApprovalRow>(`SELECT * FROM approvals WHERE ${clause}`).all(...values);
  }
}
