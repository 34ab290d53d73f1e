import { alertCleared, alertRaised } from '../../../protocol/events/index.js';
import type { Alert } from '../../../protocol/records/index.js';
import { type Actor, HAL } from '../access/actor.js';
import { IN_AUDIENCE, visibleTo } from '../access/visibility.js';
import type { EventLog, Subject } from '../events/log.js';
import type { Store } from '../store/store.js';

const MIGRATIONS = [
  `CREATE TABLE alerts (
     cause TEXT PRIMARY KEY, message TEXT NOT NULL, hint TEXT NOT NULL, raised_at TEXT NOT NULL, project TEXT, teams TEXT);`,
];

/** What `status` shows until its cause clears. One cause is one alert, however often it is raised. */
export class Alerts {
  /** For when the disk itself is the trouble. Everybody sees it. */
  unrecorded: Alert | undefined;

  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
  ) {
    store.migrate('alerts', MIGRATIONS);
  }

  list(actor: Actor = HAL): Alert[] {
    const recorded = this.store
      .statement<Alert>(
        `SELECT cause, message, hint, raised_at AS raisedAt FROM alerts WHERE ${IN_AUDIENCE} ORDER BY rowid`,
      )
      .all(visibleTo(actor));
    return this.unrecorded ? [this.unrecorded, ...recorded] : recorded;
  }

  isRaised(cause: string): boolean {
    return (
      this.unrecorded?.cause === cause ||
      this.store.statement<object>('SELECT 1 FROM alerts WHERE cause = ?').get(cause) !== undefined
    );
  }

  /** With no project and no teams, no team sees it. */
  raise(cause: string, { message, hint }: { message: string; hint: string }, subject: Subject = {}): void {
    const { project = null, teams } = subject;
    this.store.transaction(() => {
      const updated = this.store
        .statement('UPDATE alerts SET message = ?, hint = ? WHERE cause = ?')
        .run(message, hint, cause);
      if (updated.changes > 0) return;
      this.store
        .statement('INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?)')
        .run(cause, message, hint, new Date().toISOString(), project, teams ? JSON.stringify(teams) : null);
      this.events.record(alertRaised, subject, { cause, message, hint });
    });
  }

  /** Clears the alerts whose cause begins with `prefix`, but for those to `keep`. */
  clearOthers(prefix: string, keep: string[] = []): void {
    for (const { cause } of this.list())
      if (cause.startsWith(prefix) && !keep.includes(cause)) this.clear(cause);
  }

  clear(cause: string): void {
    this.store.transaction(() => {
      const cleared = this.store
        .statement<{ project: string | null; teams: string | null }>(
          'DELETE FROM alerts WHERE cause = ? RETURNING project, teams',
        )
        .get(cause);
      if (cleared)
        this.events.record(
          alertCleared,
          { project: cleared.project, teams: cleared.teams ? JSON.parse(cleared.teams) : undefined },
          { cause },
        );
    });
  }
}
