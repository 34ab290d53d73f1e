import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { EventFilter } from '../../../protocol/commands/index.js';
import type { Event, Page } from '../../../protocol/records/index.js';
import { type Actor, HAL } from '../access/actor.js';
import { isInAudience } from '../access/visibility.js';
import { toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import { type EventLog, FLOOD_TYPES, IS_NO_FLOOD } from './log.js';

const FOLLOW_BATCH = 500;

const FIELDS = ['id', 'at', 'type', 'node', 'project', 'runId', 'sessionId', 'data'] as const;

export class EventReader {
  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {}

  /** Undefined once it is pruned. */
  find(id: number): Event | undefined {
    const [row] = this.select({ after: String(id - 1) }, HAL, 'asc', 1);
    return row?.id === id ? row : undefined;
  }

  get(id: number): Event {
    const event = this.find(id);
    if (!event) throw new Error(`There is no event ${id}.`);
    return event;
  }

  isVisible(id: number, actor: Actor): boolean {
    if (actor.team === null) return true;
    const query = this.log.table.db.selectFrom('events').select('id').where('id', '=', id);
    return this.store.queries.first(query.where(isInAudience(actor))) !== undefined;
  }

  page(filter: EventFilter, actor: Actor, limit: number): Page<Event> {
    return toPage(this.select(filter, actor, 'asc', limit + 1), limit, 'id');
  }

  /** The newest events, oldest first. */
  tail(filter: EventFilter, actor: Actor, count: number): Page<Event> {
    return { items: this.select(filter, actor, 'desc', count).toReversed(), next: null };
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
    const { db } = this.log.table;
    return this.store.queries.first(db.selectFrom('events').select(db.fn.max('id').as('id')))?.id ?? 0;
  }

  private select(filter: EventFilter, actor: Actor, order: 'asc' | 'desc', limit: number): Event[] {
    const { after = 0, run, project, type, except } = filter;
    let query = this.log.table.db.selectFrom('events').select(FIELDS).where('id', '>', Number(after));
    if (run !== undefined) query = query.where('runId', '=', run);
    if (project !== undefined) query = query.where('project', '=', project);
    if (type !== undefined) query = query.where('type', '=', type);
    if (type !== undefined && !FLOOD_TYPES.includes(type)) query = query.where(sql.raw<boolean>(IS_NO_FLOOD));
    if (except !== undefined) {
      const types = except.split(',').map((name) => name.trim());
      query = query.where(sql<boolean>`type NOT IN (SELECT value FROM json_each(${types}))`);
    }
    return this.store.queries.all(query.where(isInAudience(actor)).orderBy('id', order).limit(limit));
  }
}
