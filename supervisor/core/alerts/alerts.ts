import * as z from 'zod';
import { alertCleared, alertRaised } from '../../../protocol/events/index.js';
import { Alert } from '../../../protocol/records/index.js';
import { type Actor, HAL } from '../access/actor.js';
import { isInAudience } from '../access/visibility.js';
import type { EventLog, Subject } from '../events/log.js';
import { column } from '../store/columns.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';

const MIGRATIONS = [
  `CREATE TABLE alerts (
     cause TEXT PRIMARY KEY, message TEXT NOT NULL, hint TEXT NOT NULL, raised_at TEXT NOT NULL, project TEXT, teams TEXT);`,
];

const COLUMNS = {
  ...Alert.shape,
  project: column.textOrNull,
  teams: column.json(z.array(z.string()).nullable()),
};

type AlertText = Pick<Alert, 'message' | 'hint'>;

/** What `status` shows until its cause clears. One cause is one alert, however often it is raised. */
export class Alerts {
  /** An alert that cannot be stored, as the disk is full. Everybody sees it. */
  unrecorded: Alert | undefined;
  private readonly table: Table<'alerts', typeof COLUMNS>;

  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
  ) {
    this.table = store.migrate('alerts', MIGRATIONS).table('alerts', COLUMNS);
  }

  list(actor: Actor = HAL): Alert[] {
    const alerts = this.table.db.selectFrom('alerts').select(['cause', 'message', 'hint', 'raisedAt']);
    const recorded = this.store.queries.all(alerts.where(isInAudience(actor)).orderBy('rowid'));
    return this.unrecorded ? [this.unrecorded, ...recorded] : recorded;
  }

  isRaised(cause: string): boolean {
    return this.unrecorded?.cause === cause || this.table.has({ cause });
  }

  /** With no project and no teams, no team sees it. */
  raise(cause: string, { message, hint }: AlertText, subject: Subject = {}): void {
    const { project, teams } = subject;
    this.store.transaction(() => {
      if (this.table.update({ cause }, { message, hint }) > 0) return;
      this.table.insert({ cause, message, hint, raisedAt: new Date().toISOString(), project, teams });
      this.events.record(alertRaised, subject, { cause, message, hint });
    });
  }

  /** Clears each alert whose cause is `prefix` and a key, unless that key is among those to `keep`. */
  clearOthers(prefix: string, keep: string[] = []): void {
    for (const { cause } of this.list())
      if (cause.startsWith(prefix) && !keep.includes(cause.slice(prefix.length))) this.clear(cause);
  }

  /** Makes the alerts whose cause begins with `prefix` exactly these. */
  replaceAll(prefix: string, alerts: (AlertText & { key: string; subject?: Subject })[]): void {
    const keys = alerts.map(({ key }) => key);
    this.clearOthers(prefix, keys);
    for (const { key, subject, ...alert } of alerts) this.raise(prefix + key, alert, subject);
  }

  clear(cause: string): void {
    this.store.transaction(() => {
      const alert = this.table.find({ cause });
      if (!alert) return;
      this.table.delete({ cause });
      this.events.record(
        alertCleared,
        { project: alert.project, teams: alert.teams ?? undefined },
        { cause },
      );
    });
  }
}
