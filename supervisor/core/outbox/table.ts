import type { Store } from '../store/store.js';

const MIGRATIONS = [
  // AUTOINCREMENT, as a row can be replaced while it is being sent, and its id must not come back.
  `CREATE TABLE outbox (
     id INTEGER PRIMARY KEY AUTOINCREMENT, destination TEXT NOT NULL, kind TEXT NOT NULL,
     payload TEXT NOT NULL, not_before INTEGER NOT NULL);
   CREATE INDEX outbox_by_destination ON outbox (destination);`,
  `ALTER TABLE outbox ADD COLUMN problem TEXT;
   CREATE INDEX outbox_set_aside ON outbox (kind) WHERE problem IS NOT NULL;`,
];

export interface OutboxRow {
  id: number;
  destination: string;
  kind: string;
  payload: string;
  notBefore: number;
  /** Why it was set aside. */
  problem: string | null;
}

export interface SetAside {
  kind: string;
  count: number;
  problem: string;
}

export class OutboxTable {
  constructor(private readonly store: Store) {
    store.migrate('outbox', MIGRATIONS);
  }

  add(row: Omit<OutboxRow, 'id' | 'problem'>): void {
    this.store
      .statement(
        'INSERT INTO outbox (destination, kind, payload, not_before) VALUES (@destination, @kind, @payload, @notBefore)',
      )
      .run(row);
  }

  /** The oldest row that is due, else the one that will be due first. */
  next(destination: string, now: number): OutboxRow | undefined {
    return this.store
      .statement<OutboxRow>(
        `SELECT id, destination, kind, payload, not_before AS notBefore, problem FROM outbox
         WHERE destination = ? ORDER BY max(not_before, ?), id LIMIT 1`,
      )
      .get(destination, now);
  }

  destinations(): string[] {
    const rows = this.store
      .statement<{ destination: string }>('SELECT DISTINCT destination FROM outbox')
      .all();
    return rows.map(({ destination }) => destination);
  }

  hasQueued(prefix: string): boolean {
    const select =
      "SELECT 1 FROM outbox WHERE destination BETWEEN @prefix AND @prefix || '~' AND problem IS NULL";
    return this.store.statement<object>(select).get({ prefix }) !== undefined;
  }

  setAside(id: number, problem: string, until: number): void {
    this.store
      .statement('UPDATE outbox SET problem = ?, not_before = ? WHERE id = ?')
      .run(problem, until, id);
  }

  makeSetAsideDue(): void {
    this.store.statement('UPDATE outbox SET not_before = 0 WHERE problem IS NOT NULL').run();
  }

  /** For each kind that has rows set aside, how many, and the problem of one. */
  setAsideByKind(): SetAside[] {
    const select =
      'SELECT kind, count(*) AS count, problem FROM outbox WHERE problem IS NOT NULL GROUP BY kind';
    return this.store.statement<SetAside>(select).all();
  }

  countDue(now: number): number {
    const select = 'SELECT count(*) AS count FROM outbox WHERE not_before <= ?';
    return this.store.statement<{ count: number }>(select).get(now)?.count ?? 0;
  }

  remove(id: number): void {
    this.store.statement('DELETE FROM outbox WHERE id = ?').run(id);
  }

  removeAll(destination: string): void {
    this.store.statement('DELETE FROM outbox WHERE destination = ?').run(destination);
  }

  removeKind(destination: string, kind: string): void {
    this.store.statement('DELETE FROM outbox WHERE destination = ? AND kind = ?').run(destination, kind);
  }
}
