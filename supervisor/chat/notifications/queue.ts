import { column, type RowOf, type SchemaOf, type Store, type Table } from '../../core/index.js';
import type { Backlog } from './flood.js';

const MIGRATIONS = [
  `CREATE TABLE notifications (
     id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT NOT NULL, kind TEXT NOT NULL, topic TEXT NOT NULL,
     event_id INTEGER NOT NULL, session_id TEXT, stuck_ms INTEGER, made_at INTEGER NOT NULL, UNIQUE (target, topic));
   CREATE INDEX notifications_by_kind ON notifications (target, kind);`,
];

const COLUMNS = {
  id: column.generated,
  target: column.text,
  /** Notifications of one kind can be merged into a summary. */
  kind: column.text,
  /** Unique for a target, so that several routes that match one event make one notification. */
  topic: column.text,
  eventId: column.number,
  /** The run's session at the time of the event. The message's buttons act only on that session. */
  sessionId: column.textOrNull,
  /** The `stuck` duration of the route, if it has one. */
  stuckMs: column.numberOrNull,
  madeAt: column.number,
};

export type NotificationRow = RowOf<typeof COLUMNS>;
export type NotificationsSchema = SchemaOf<'notifications', typeof COLUMNS>;

/** The notifications that have not been delivered yet. */
export class NotificationQueue {
  private readonly table: Table<'notifications', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('notifications', MIGRATIONS).table('notifications', COLUMNS);
  }

  add(row: Omit<NotificationRow, 'id' | 'madeAt'>): void {
    this.table.insert({ ...row, madeAt: Date.now() }, 'ignore');
  }

  backlogsOf(target: string): Backlog[] {
    return this.store.queries.all(
      this.table.db
        .selectFrom('notifications')
        .select(({ fn }) => ['kind', fn.countAll<number>().as('count'), fn.min('madeAt').as('oldestAt')])
        .where('target', '=', target)
        .groupBy('kind')
        .orderBy(({ fn }) => fn.min('id')),
    );
  }

  /** A `kind` of null matches every kind. */
  oldest(target: string, kind: string | null, limit: number): NotificationRow[] {
    let query = this.table.db.selectFrom('notifications').selectAll().where('target', '=', target);
    if (kind !== null) query = query.where('kind', '=', kind);
    return this.store.queries.all(query.orderBy('id').limit(limit));
  }

  remove({ id }: NotificationRow): void {
    this.table.delete({ id });
  }

  /** Also removes the target's older notifications of the same kind. */
  removeUpTo({ target, kind, id }: NotificationRow): void {
    const ofTarget = this.table.db.deleteFrom('notifications').where('target', '=', target);
    this.store.queries.run(ofTarget.where('kind', '=', kind).where('id', '<=', id));
  }

  removeAllBut(targets: string[]): number {
    return this.store.queries.run(
      this.table.db.deleteFrom('notifications').where('target', 'not in', targets),
    );
  }
}
