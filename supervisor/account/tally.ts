import type { DiffSize, Intervention } from '../../protocol/records/account.js';
import { runChecked, runHandover, runMeasured, runResumed } from '../../protocol/events/index.js';
import type { EventLog, NewEvent } from '../events/index.js';
import type { Store } from '../store/index.js';

const MIGRATIONS = [
  `CREATE TABLE interventions (
     run_id TEXT NOT NULL, kind TEXT NOT NULL, cause TEXT NOT NULL, count INTEGER NOT NULL,
     PRIMARY KEY (run_id, kind, cause));
   CREATE TABLE diff_sizes (
     run_id TEXT PRIMARY KEY, files INTEGER NOT NULL, insertions INTEGER NOT NULL, deletions INTEGER NOT NULL);`,
];

/** The read model of the summary: each run's interventions, and the size of a final run's diff. */
export class Tally {
  constructor(
    private readonly store: Store,
    events: EventLog,
  ) {
    store.migrate('account', MIGRATIONS);
    events.on(runResumed, (event, { cause }) => {
      // That resume only delivers the feedback of a failed check, which is counted already.
      if (cause !== 'check_failed') this.count(event, 'resume', cause);
    });
    events.on(runHandover, (event, { cause }) => this.count(event, 'handover', cause));
    events.on(runChecked, (event, { check, passed }) => {
      if (!passed) this.count(event, 'failed_check', check);
    });
    events.on(runMeasured, ({ runId }, { files, insertions, deletions }) => {
      if (!runId) return;
      store.statement('REPLACE INTO diff_sizes VALUES (?, ?, ?, ?)').run(runId, files, insertions, deletions);
    });
  }

  /** In the order in which each first happened. */
  interventionsOf(runId: string): Intervention[] {
    return this.store
      .statement<Intervention>('SELECT kind, cause, count FROM interventions WHERE run_id = ? ORDER BY rowid')
      .all(runId);
  }

  diffSizeOf(runId: string): DiffSize | undefined {
    return this.store
      .statement<DiffSize>('SELECT files, insertions, deletions FROM diff_sizes WHERE run_id = ?')
      .get(runId);
  }

  private count({ runId }: NewEvent, kind: Intervention['kind'], cause: string): void {
    if (!runId) return;
    this.store
      .statement('INSERT INTO interventions VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1')
      .run(runId, kind, cause);
  }
}
