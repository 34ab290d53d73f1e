import { EventEmitter } from 'node:events';
import { type EventData, type EventType, supervisorRestored } from '../../../protocol/events/index.js';
import { Event } from '../../../protocol/records/index.js';
import { type Audience, EVERY_TEAM } from '../access/visibility.js';
import type { Restore } from '../capability.js';
import { column } from '../store/columns.js';
import type { Statement, Store } from '../store/store.js';
import type { Table } from '../store/table.js';
import type { Projection, Projector } from './projector.js';

/** Nine events in ten have these types. The indexes by type leave them out, as a scan finds them at once. */
export const FLOOD_TYPES = ['tool.execute.after', 'session.usage'];
/** SQLite uses those indexes only for a query that says this, in the same words. */
export const IS_NO_FLOOD = "type NOT IN ('tool.execute.after', 'session.usage')";

const MIGRATIONS = [
  `CREATE TABLE events (
     id INTEGER PRIMARY KEY, at TEXT NOT NULL, type TEXT NOT NULL,
     node TEXT, project TEXT, run_id TEXT, session_id TEXT, key TEXT, teams TEXT, data TEXT NOT NULL);
   CREATE INDEX events_by_project ON events (project) WHERE project IS NOT NULL;
   CREATE INDEX events_by_run ON events (run_id) WHERE run_id IS NOT NULL;
   CREATE INDEX events_by_type ON events (type) WHERE ${IS_NO_FLOOD};
   CREATE INDEX events_by_project_and_type ON events (project, type) WHERE ${IS_NO_FLOOD};
   CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key IS NOT NULL;`,
];

const COLUMNS = { ...Event.shape, data: column.json(Event.shape.data) };

/** What an event is about. */
export interface Subject extends Audience {
  node?: { id: string; name: string } | undefined;
  runId?: string | null | undefined;
  sessionId?: string | null | undefined;
  /** An event whose key the log has already is dropped. */
  key?: string | undefined;
}

export interface NewEvent extends Subject {
  at: string;
  type: string;
  data: EventData;
}

/** The event log. Every event passes `append`, which updates the read models in the same transaction. */
export class EventLog {
  readonly changes = new EventEmitter<{ committed: [] }>().setMaxListeners(0);
  readonly table: Table<'events', typeof COLUMNS>;

  private readonly insert: Statement;

  constructor(
    private readonly store: Store,
    readonly projector: Projector,
  ) {
    this.table = store.migrate('events', MIGRATIONS).table('events', COLUMNS);
    this.insert = store.statement(
      `INSERT OR IGNORE INTO events (at, type, node, project, run_id, session_id, key, teams, data)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    );
  }

  /** Logs one of the supervisor's own events. */
  record<Data extends EventData>({ type }: EventType<Data>, subject: Subject, data: Data): void {
    this.append({ ...subject, at: new Date().toISOString(), type, data });
  }

  /** Gives the event's id, unless it is a repeat. */
  append(event: NewEvent): number | undefined {
    return this.store.transaction(() => this.appendWith(this.projector.applyIsolated, event));
  }

  /** Needs an open transaction. */
  appendWith(applyProjections: Projection['apply'], event: NewEvent): number | undefined {
    const id = this.write(event);
    if (id !== undefined) applyProjections(event, id);
    return id;
  }

  private write(event: NewEvent): number | undefined {
    const { at, type, node, project, runId, sessionId, key, teams, data } = event;
    const { changes, lastInsertRowid } = this.insert.run(
      at,
      type,
      node?.name ?? null,
      project ?? null,
      runId ?? null,
      sessionId ?? null,
      key ?? null,
      teams ? JSON.stringify(teams) : null,
      JSON.stringify(data),
    );
    this.store.afterCommit(this.announce);
    return changes === 0 ? undefined : Number(lastInsertRowid);
  }

  /** Followers and webhooks have seen ids that the backup lacks, so ids go on from the time in ms, which is higher. */
  restored({ backupAt }: Restore): void {
    const id = this.write({
      at: new Date().toISOString(),
      type: supervisorRestored.type,
      teams: EVERY_TEAM,
      data: { backupAt },
    });
    if (id !== undefined) this.table.update({ id }, { id: Math.max(id, Date.now()) });
  }

  private readonly announce = (): void => void this.changes.emit('committed');
}
