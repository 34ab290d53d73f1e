import type { Store } from '../../core/index.js';

const ROWS_IN_A_STEP = 500;

/** A live run may tell its facts again, and a queued message is drawn from its event. The newest row holds the next id. */
const STILL_NEEDED = `EXISTS (SELECT 1 FROM runs WHERE runs.id = run_id AND ended_at IS NULL)
  OR id IN (SELECT event_id FROM notifications) OR id = (SELECT max(id) FROM events)`;

/** Walks the log from its oldest end. What the events were projected into, such as totals and milestones, stays. */
export class EventPruner {
  /** Where the last walk was broken off. */
  private after = 0;

  constructor(private readonly store: Store) {}

  /** Each step is a small transaction, and yields how many events it has deleted. */
  *steps(cutOff: string): Generator<number> {
    for (;;) {
      const { last, oldest } = this.nextRows();
      if (last === null || oldest === null || oldest >= cutOff) break;

      const { changes } = this.store.transaction(() =>
        this.store
          .statement(`DELETE FROM events WHERE id > ? AND id <= ? AND at < ? AND NOT (${STILL_NEEDED})`)
          .run(this.after, last, cutOff),
      );
      this.after = last;
      yield changes;
    }
    this.after = 0;
  }

  private nextRows(): { last: number | null; oldest: string | null } {
    const select =
      'SELECT max(id) AS last, min(at) AS oldest FROM (SELECT id, at FROM events WHERE id > ? ORDER BY id LIMIT ?)';
    return (
      this.store
        .statement<{ last: number | null; oldest: string | null }>(select)
        .get(this.after, ROWS_IN_A_STEP) ?? { last: null, oldest: null }
    );
  }
}
