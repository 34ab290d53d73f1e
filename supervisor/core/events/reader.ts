import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { EventFilter } from '../../../protocol/commands/index.js';
import type { Event, Page } from '../../../protocol/records/index.js';
import { type Actor, HAL } from '../access/actor.js';
import { IN_AUDIENCE, visibleTo } from '../access/visibility.js';
import { toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import { type EventLog, FLOOD_TYPES, IS_NO_FLOOD } from './log.js';

const FOLLOW_BATCH = 500;

type EventRow = Omit<Event, 'data'> & { data: string };

function toEvent(row: EventRow): Event {
  return { ...row, data: JSON.parse(row.data) };
}

export class EventReader {
  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {}

  /** Undefined once it is pruned. */
  find(id: number): Event | undefined {
    const [row] = this.select({ after: String(id - 1) }, HAL, 'ASC', 1);
    return row?.id === id ? toEvent(row) : undefined;
  }

  get(id: number): Event {
    const event = this.find(id);
    if (!event) throw new Error(`There is no event ${id}.`);
    return event;
  }

  isVisible(id: number, actor: Actor): boolean {
    if (actor.team === null) return true;
    const select = `SELECT 1 FROM events WHERE id = @id AND ${IN_AUDIENCE}`;
    return this.store.statement<object>(select).get({ id, ...visibleTo(actor) }) !== undefined;
  }

  page(filter: EventFilter, actor: Actor, limit: number): Page<Event> {
    return toPage(this.select(filter, actor, 'ASC', limit + 1), limit, {
      cursorOf: ({ id }) => id,
      itemOf: toEvent,
    });
  }

  /** The newest events, oldest first. */
  tail(filter: EventFilter, actor: Actor, count: number): Page<Event> {
    return { items: this.select(filter, actor, 'DESC', count).toReversed().map(toEvent), next: null };
  }

  /** Yields the events that come from now on, or after the filter's id. */
  follow(filter: EventFilter, actor: Actor, signal: AbortSignal): AsyncIterable<Event[]> {
    return this.batchesAfter(Number(filter.after ?? this.newestId()), filter, actor, signal);
  }

  /** Reads from the table, so a slow follower costs no memory. */
  private async *batchesAfter(
    afterId: number,
    filter: EventFilter,
    actor: Actor,
    signal: AbortSignal,
  ): AsyncGenerator<Event[]> {
    let cursor = afterId;
    while (!signal.aborted) {
      const { items, next } = this.page({ ...filter, after: String(cursor) }, actor, FOLLOW_BATCH);
      cursor = next === null ? this.newestId() : Number(next);
      if (items.length > 0) yield items;
      if (signal.aborted) return;

      if (this.newestId() > cursor) await setImmediate();
      else await once(this.log.changes, 'committed', { signal }).catch(() => {});
    }
  }

  private newestId(): number {
    return this.store.statement<{ id: number | null }>('SELECT max(id) AS id FROM events').get()?.id ?? 0;
  }

  private select(filter: EventFilter, actor: Actor, order: 'ASC' | 'DESC', limit: number): EventRow[] {
    const conditions = [
      'id > @after',
      IN_AUDIENCE,
      ...(filter.run === undefined ? [] : ['run_id = @run']),
      ...(filter.project === undefined ? [] : ['project = @project']),
      ...(filter.type === undefined ? [] : ['type = @type']),
      ...(filter.type === undefined || FLOOD_TYPES.includes(filter.type) ? [] : [IS_NO_FLOOD]),
      ...(filter.except === undefined ? [] : ['type NOT IN (SELECT value FROM json_each(@except))']),
    ];
    return this.store
      .statement<EventRow>(
        `SELECT id, at, type, node, project, run_id AS runId, session_id AS sessionId, data FROM events
         WHERE ${conditions.join(' AND ')} ORDER BY id ${order} LIMIT @limit`,
      )
      .all({
        ...filter,
        except: JSON.stringify(filter.except?.split(',').map((type) => type.trim()) ?? []),
        ...visibleTo(actor),
        after: Number(filter.after ?? 0),
        limit,
      });
  }
}
