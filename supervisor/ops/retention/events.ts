import { sql } from 'kysely';
import type { Event } from '../../../protocol/records/index.js';
import type { NotificationsSchema } from '../../chat/index.js';
import { queryBuilder, type Store } from '../../core/index.js';
import type { RunsSchema } from '../../runs/index.js';
import { ROWS_IN_A_STEP } from './slices.js';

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

/** Deletes events, oldest first, in small transactions. What they were projected into, such as totals, stays. */
export function* eventSteps(store: Store, cutOff: string): Generator<number> {
  for (let after = 0; ;) {
    const remaining = db.selectFrom('events').select(['id', 'at']).where('id', '>', after);
    const batch = store.queries.all(remaining.orderBy('id').limit(ROWS_IN_A_STEP));
    const last = batch.at(-1);
    if (!last || batch.every(({ at }) => at >= cutOff)) return;

    const inBatch = DELETE_UNUSED.where('id', '>', after).where('id', '<=', last.id);
    after = last.id;
    yield store.transaction(() => store.queries.run(inBatch.where('at', '<', cutOff)));
  }
}
