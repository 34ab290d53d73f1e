import type { SelectQueryBuilder } from 'kysely';
import * as z from 'zod';
import { Approval } from '../../../protocol/records/index.js';
import {
  type Actor,
  column,
  isVisibleTo,
  newId,
  type RowOf,
  type SchemaOf,
  type Store,
  type Table,
} from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE approvals (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
     node_id TEXT NOT NULL REFERENCES nodes, project TEXT NOT NULL, run_id TEXT REFERENCES runs (id),
     subject TEXT NOT NULL, detail TEXT NOT NULL, options TEXT NOT NULL, decided_by TEXT, created_at TEXT NOT NULL,
     fleet_wide INTEGER NOT NULL);
   CREATE INDEX pending_approvals_by_run ON approvals (run_id) WHERE state = 'pending';
   CREATE INDEX approvals_by_run ON approvals (run_id);`,
  'DROP INDEX pending_approvals_by_run; CREATE INDEX approvals_by_state ON approvals (state, run_id);',
];

const COLUMNS = {
  ...Approval.pick({ id: true, kind: true, project: true, subject: true, detail: true }).shape,
  position: column.generated,
  state: Approval.shape.state.default('pending'),
  nodeId: column.text,
  runId: column.textOrNull,
  options: column.json(z.array(z.string())),
  decidedBy: column.textOrNull,
  createdAt: column.text,
  /** It concerns every team, and so is none's to see. `project` only says who met it first. */
  fleetWide: column.flag,
};

export type ApprovalRow = RowOf<typeof COLUMNS>;
export type NewApproval = Pick<ApprovalRow, 'kind' | 'nodeId' | 'project' | 'runId' | 'subject' | 'detail'> &
  Partial<Pick<ApprovalRow, 'options' | 'fleetWide'>>;

export class ApprovalTable {
  private readonly table: Table<'approvals', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('approvals', MIGRATIONS).table('approvals', COLUMNS);
  }

  find(id: string): ApprovalRow | undefined {
    return this.table.find({ id });
  }

  seenBy(actor: Actor, id: string): ApprovalRow | undefined {
    return this.store.queries.first(this.visibleTo(actor).where('id', '=', id));
  }

  get(id: string): ApprovalRow {
    return this.table.get({ id });
  }

  pendingOf(runId: string): ApprovalRow[] {
    return this.table.all({ runId, state: 'pending' });
  }

  allOf(runId: string): ApprovalRow[] {
    return this.table.all({ runId });
  }

  pendingOfKind(kind: Approval['kind']): ApprovalRow[] {
    return this.table.all({ kind, state: 'pending' });
  }

  countPending(actor: Actor): number {
    return this.store.queries.all(this.visibleTo(actor).where('state', '=', 'pending')).length;
  }

  list(
    filter: { state: Approval['state'] | 'all'; nodeId: string | null; after: number; limit: number },
    actor: Actor,
  ): ApprovalRow[] {
    let query = this.visibleTo(actor).where('position', '>', filter.after);
    if (filter.state !== 'all') query = query.where('state', '=', filter.state);
    if (filter.nodeId !== null) query = query.where('nodeId', '=', filter.nodeId);
    return this.store.queries.all(query.orderBy('position').limit(filter.limit));
  }

  add({ options = [], fleetWide = false, ...approval }: NewApproval): ApprovalRow {
    const id = newId('a', (taken) => this.table.has({ id: taken }));
    this.table.insert({ ...approval, id, options, fleetWide, createdAt: new Date().toISOString() });
    return this.get(id);
  }

  save({ id, state, decidedBy }: ApprovalRow): void {
    this.table.update({ id }, { state, decidedBy });
  }

  addDetail(id: string, text: string): void {
    this.table.update({ id }, { detail: [this.get(id).detail, text].filter(Boolean).join('\n\n') });
  }

  private visibleTo(
    actor: Actor,
  ): SelectQueryBuilder<SchemaOf<'approvals', typeof COLUMNS>, 'approvals', ApprovalRow> {
    const approvals = this.table.db.selectFrom('approvals').selectAll().where(isVisibleTo(actor));
    return actor.team === null ? approvals : approvals.where('fleetWide', '=', false);
  }
}
