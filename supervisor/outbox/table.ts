import type { Store } from '../store/index.js';

const MIGRATIONS = [
  // AUTOINCREMENT, as a row can be replaced while it is being sent, and its id must not come back.
  `CREATE TABLE outbox (
     id INTEGER PRIMARY KEY AUTOINCREMENT, destination TEXT NOT NULL, kind TEXT NOT NULL,
     payload TEXT NOT NULL, not_before INTEGER NOT NULL);
   CREATE INDEX outbox_by_destination ON outbox (destination);`,
];

export interface OutboxRow {
  id: number;
  destination: string;
  kind: string;
  payload: string;
  notBefore: number;
}

export class OutboxTable {
  constructor(private readonly store: Store) {
    store.migrate('outbox', MIGRATIONS);
  }

  add(row: Omit<OutboxRow, 'id'>): void {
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
        `SELECT id, destination, kind, payload, not_before AS notBefore FROM outbox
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
