import { alertCleared, alertRaised } from '../../protocol/events/index.js';
import type { Alert } from '../../protocol/records.js';
import type { EventLog } from '../events/index.js';
import type { Store } from '../store/index.js';

const MIGRATIONS = [
  'CREATE TABLE alerts (cause TEXT PRIMARY KEY, message TEXT NOT NULL, hint TEXT NOT NULL, raised_at TEXT NOT NULL);',
];

/** What `status` shows until its cause clears. One cause is one alert, however often it is raised. */
export class Alerts {
  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
  ) {
    store.migrate('alerts', MIGRATIONS);
  }

  list(): Alert[] {
    return this.store
      .statement<Alert>('SELECT cause, message, hint, raised_at AS raisedAt FROM alerts ORDER BY rowid')
      .all();
  }

  isRaised(cause: string): boolean {
    return this.list().some((alert) => alert.cause === cause);
  }

  raise(cause: string, { message, hint }: { message: string; hint: string }): void {
    this.store.transaction(() => {
      const updated = this.store
        .statement('UPDATE alerts SET message = ?, hint = ? WHERE cause = ?')
        .run(message, hint, cause);
      if (updated.changes > 0) return;
      this.store
        .statement('INSERT INTO alerts VALUES (?, ?, ?, ?)')
        .run(cause, message, hint, new Date().toISOString());
      this.events.record(alertRaised, {}, { cause, message, hint });
    });
  }

  clear(cause: string): void {
    this.store.transaction(() => {
      const { changes } = this.store.statement('DELETE FROM alerts WHERE cause = ?').run(cause);
      if (changes > 0) this.events.record(alertCleared, {}, { cause });
    });
  }
}
