import { sql } from 'kysely';
import type { Event } from '../../../protocol/records/index.js';
import type { NotificationsSchema } from '../../chat/index.js';
import { queryBuilder, type Store } from '../../core/index.js';
import type { RunsSchema } from '../../runs/index.js';

const ROWS_IN_A_STEP = 500;

type Tables = RunsSchema & NotificationsSchema & { events: Pick<Event, 'id' | 'at' | 'runId'> };
const db = queryBuilder<Tables>();

const LIVE_RUN = db
  .selectFrom('runs')
  .select('id')
  .where('id', '=', sql.ref<string>('events.runId'))
  .where('endedAt', 'is', null);
const NEWEST_ID = db.selectFrom('events').select('id').orderBy('id', 'desc').limit(1);

/** Keeps a live run's events (to detect resent ones), those of queued notifications, and the newest (or SQLite would reuse ids). */
const DELETE_UNUSED = db
  .deleteFrom('events')
  .where((eb) => eb.not(eb.exists(LIVE_RUN)))
  .where('id', 'not in', db.selectFrom('notifications').select('eventId'))
  .where('id', '!=', NEWEST_ID);

/** Deletes events, oldest first. What they were projected into, such as totals and milestones, stays. */
export class EventPruner {
  /** The id at which an interrupted pass continues. */
  private after = 0;

  constructor(private readonly store: Store) {}

  /** Each step is a small transaction, and yields how many events it has deleted. */
  *steps(cutOff: string): Generator<number> {
    const { queries } = this.store;
    for (;;) {
      const remaining = db.selectFrom('events').select(['id', 'at']).where('id', '>', this.after);
      const batch = queries.all(remaining.orderBy('id').limit(ROWS_IN_A_STEP));
      const last = batch.at(-1);
      if (!last || batch.every(({ at }) => at >= cutOff)) break;

      const inBatch = DELETE_UNUSED.where('id', '>', this.after).where('id', '<=', last.id);
      const deleted = this.store.transaction(() => queries.run(inBatch.where('at', '<', cutOff)));
      this.after = last.id;
      yield deleted;
    }
    this.after = 0;
  }
}
