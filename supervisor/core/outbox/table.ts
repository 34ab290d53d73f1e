import { column, type RowOf } from '../store/columns.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';

const MIGRATIONS = [
  // AUTOINCREMENT, as a row can be replaced while it is being sent, and its id must not come back.
  `CREATE TABLE outbox (
     id INTEGER PRIMARY KEY AUTOINCREMENT, destination TEXT NOT NULL, kind TEXT NOT NULL,
     payload TEXT NOT NULL, not_before INTEGER NOT NULL);
   CREATE INDEX outbox_by_destination ON outbox (destination);`,
  `ALTER TABLE outbox ADD COLUMN problem TEXT;
   CREATE INDEX outbox_set_aside ON outbox (kind) WHERE problem IS NOT NULL;`,
];

const COLUMNS = {
  id: column.generated,
  destination: column.text,
  kind: column.text,
  payload: column.text,
  notBefore: column.number,
  /** Set once it has failed too often. It is then *set aside*: tried only each hour and at each start, and it blocks no later row. */
  problem: column.textOrNull,
};

export type OutboxRow = RowOf<typeof COLUMNS>;

export interface SetAside {
  kind: string;
  count: number;
  problem: string;
}

export class OutboxTable {
  readonly rows: Table<'outbox', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.rows = store.migrate('outbox', MIGRATIONS).table('outbox', COLUMNS);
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
    const query = this.rows.db.selectFrom('outbox').select('destination').distinct();
    return this.store.queries.all(query).map(({ destination }) => destination);
  }

  hasQueued(prefix: string): boolean {
    const select =
      "SELECT 1 FROM outbox WHERE destination BETWEEN @prefix AND @prefix || '~' AND problem IS NULL";
    return this.store.statement<object>(select).get({ prefix }) !== undefined;
  }

  retrySetAsideNow(): void {
    this.store.queries.run(
      this.rows.db.updateTable('outbox').set({ notBefore: 0 }).where('problem', 'is not', null),
    );
  }

  /** For each kind that has rows set aside, how many, and the problem of one. */
  setAsideByKind(): SetAside[] {
    const { db } = this.rows;
    const query = db.selectFrom('outbox').select(['kind', 'problem', db.fn.countAll<number>().as('count')]);
    return this.store.queries.all(
      query.where('problem', 'is not', null).groupBy('kind').$narrowType<{ problem: string }>(),
    );
  }

  countDue(now: number): number {
    const { db } = this.rows;
    const query = db.selectFrom('outbox').select(db.fn.countAll<number>().as('count'));
    return this.store.queries.first(query.where('notBefore', '<=', now))?.count ?? 0;
  }
}
