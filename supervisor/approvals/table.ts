import type { Approval } from '../../protocol/records.js';
import { type Actor, VISIBLE, visibleTo } from '../access/index.js';
import { newId, type Store } from '../store/index.js';

const MIGRATIONS = [
  `CREATE TABLE approvals (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
     project TEXT NOT NULL, run_id TEXT NOT NULL REFERENCES runs (id), session_id TEXT NOT NULL, ask_id TEXT NOT NULL,
     subject TEXT NOT NULL, detail TEXT NOT NULL, fingerprint TEXT NOT NULL,
     decided_by TEXT, for_rest_of_run INTEGER NOT NULL DEFAULT 0, created_at TEXT NOT NULL, UNIQUE (run_id, ask_id));`,
];

export interface ApprovalRow extends Pick<
  Approval,
  'id' | 'kind' | 'state' | 'project' | 'subject' | 'detail'
> {
  position: number;
  run_id: string;
  session_id: string;
  ask_id: string;
  fingerprint: string;
  decided_by: string | null;
  for_rest_of_run: number;
  created_at: string;
}

type NewApproval = Omit<
  ApprovalRow,
  'position' | 'id' | 'state' | 'decided_by' | 'for_rest_of_run' | 'created_at'
>;

export class ApprovalTable {
  constructor(private readonly store: Store) {
    store.migrate('approvals', MIGRATIONS);
  }

  find(id: string): ApprovalRow | undefined {
    return this.select('id = ?', id)[0];
  }

  pendingOf(runId: string): ApprovalRow[] {
    return this.select("run_id = ? AND state = 'pending' ORDER BY position", runId);
  }

  /** An earlier approval that was granted for the rest of the run, and covers this one. */
  precedentOf({ run_id, fingerprint }: ApprovalRow): ApprovalRow | undefined {
    return this.select('run_id = ? AND fingerprint = ? AND for_rest_of_run', run_id, fingerprint)[0];
  }

  list(filter: { state: string; after: number; limit: number }, actor: Actor): ApprovalRow[] {
    const clause = `@state IN (state, 'all') AND position > @after AND ${VISIBLE} ORDER BY position LIMIT @limit`;
    return this.select(clause, { ...filter, ...visibleTo(actor) });
  }

  /** Gives undefined for an ask that is known already. */
  add(approval: NewApproval): ApprovalRow | undefined {
    return this.store
      .statement<ApprovalRow>(
        `INSERT OR IGNORE INTO approvals (id, kind, project, run_id, session_id, ask_id, subject, detail, fingerprint, created_at)
         VALUES (@id, @kind, @project, @run_id, @session_id, @ask_id, @subject, @detail, @fingerprint, @now) RETURNING *`,
      )
      .get({
        ...approval,
        id: newId('a', (id) => this.find(id) !== undefined),
        now: new Date().toISOString(),
      });
  }

  save({ id, state, decided_by, for_rest_of_run }: ApprovalRow): void {
    this.store
      .statement('UPDATE approvals SET state = ?, decided_by = ?, for_rest_of_run = ? WHERE id = ?')
      .run(state, decided_by, for_rest_of_run, id);
  }

  private select(clause: string, ...values: unknown[]): ApprovalRow[] {
    return this.store.statement<ApprovalRow>(`SELECT * FROM approvals WHERE ${clause}`).all(...values);
  }
}
