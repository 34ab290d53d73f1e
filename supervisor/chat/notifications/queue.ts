import type { Store } from '../../core/index.js';
import type { Backlog } from './flood.js';

const MIGRATIONS = [
  `CREATE TABLE notifications (
     id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT NOT NULL, kind TEXT NOT NULL, topic TEXT NOT NULL,
     event_id INTEGER NOT NULL, session_id TEXT, stuck_ms INTEGER, made_at INTEGER NOT NULL, UNIQUE (target, topic));
   CREATE INDEX notifications_by_kind ON notifications (target, kind);`,
];

export interface NotificationRow {
  id: number;
  target: string;
  /** Those of one kind can be folded into a summary. */
  kind: string;
  /** Several routes that lead the same news to one channel make one notification. */
  topic: string;
  event_id: number;
  /** The session that its run had then, which its buttons are for. */
  session_id: string | null;
  /** For how long the event had stood, if its route waited. */
  stuck_ms: number | null;
  made_at: number;
}

/** The notifications that have not arrived yet. */
export class NotificationQueue {
  constructor(private readonly store: Store) {
    store.migrate('notifications', MIGRATIONS);
  }

  add(row: Omit<NotificationRow, 'id' | 'made_at'>): void {
    this.store
      .statement(
        'INSERT OR IGNORE INTO notifications VALUES (NULL, @target, @kind, @topic, @event_id, @session_id, @stuck_ms, @now)',
      )
      .run({ ...row, now: Date.now() });
  }

  backlogsOf(target: string): Backlog[] {
    return this.store
      .statement<Backlog>(
        'SELECT kind, count(*) AS count, min(made_at) AS oldestAt FROM notifications WHERE target = ? GROUP BY kind ORDER BY min(id)',
      )
      .all(target);
  }

  /** Of any kind, unless one is named. */
  oldest(target: string, kind: string | null, limit: number): NotificationRow[] {
    return this.store
      .statement<NotificationRow>(
        'SELECT * FROM notifications WHERE target = @target AND kind = coalesce(@kind, kind) ORDER BY id LIMIT @limit',
      )
      .all({ target, kind, limit });
  }

  remove({ id }: NotificationRow): void {
    this.store.statement('DELETE FROM notifications WHERE id = ?').run(id);
  }

  /** With all before it of its kind. */
  removeUpTo({ target, kind, id }: NotificationRow): void {
    this.store
      .statement('DELETE FROM notifications WHERE target = ? AND kind = ? AND id <= ?')
      .run(target, kind, id);
  }

  removeAllBut(targets: string[]): number {
    return this.store
      .statement('DELETE FROM notifications WHERE target NOT IN (SELECT value FROM json_each(?))')
      .run(JSON.stringify(targets)).changes;
  }
}
