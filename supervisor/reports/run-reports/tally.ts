import { runChecked, runHandover, runMeasured, runResumed } from '../../../protocol/events/index.js';
import { DiffSize, type Intervention, WorkSummary } from '../../../protocol/records/work.js';
import { type Capability, type NewEvent, onEvent, type Projection, type Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE interventions (
     run_id TEXT NOT NULL, kind TEXT NOT NULL, cause TEXT NOT NULL, count INTEGER NOT NULL,
     PRIMARY KEY (run_id, kind, cause));
   CREATE TABLE work_accounts (run_id TEXT PRIMARY KEY, account TEXT NOT NULL);`,
];

/** The read model of the summary and the report: each run's interventions, and what a final run has changed. */
export class Tally implements Capability {
  readonly projections: Projection[];

  constructor(private readonly store: Store) {
    store.migrate('account', MIGRATIONS);
    this.projections = [
      onEvent(runResumed, (event, { cause }) => {
        // That resume only delivers the feedback of a failed check, which is counted already.
        if (cause !== 'check_failed') this.count(event, 'resume', cause);
      }),
      onEvent(runHandover, (event, { cause }) => this.count(event, 'handover', cause)),
      onEvent(runChecked, (event, { check, passed }) => {
        if (!passed) this.count(event, 'failed_check', check);
      }),
      onEvent(runMeasured, ({ runId }, work) => {
        if (runId)
          store.statement('REPLACE INTO work_accounts VALUES (?, ?)').run(runId, JSON.stringify(work));
      }),
    ];
  }

  /** In the order in which each first happened. */
  interventionsOf(runId: string): Intervention[] {
    return this.store
      .statement<Intervention>('SELECT kind, cause, count FROM interventions WHERE run_id = ? ORDER BY rowid')
      .all(runId);
  }

  workOf(runId: string): WorkSummary | undefined {
    const row = this.store
      .statement<{ account: string }>('SELECT account FROM work_accounts WHERE run_id = ?')
      .get(runId);
    return row && WorkSummary.parse(JSON.parse(row.account));
  }

  diffSizeOf(runId: string): DiffSize | undefined {
    const work = this.workOf(runId);
    return work && DiffSize.parse(work);
  }

  private count({ runId }: NewEvent, kind: Intervention['kind'], cause: string): void {
    if (!runId) return;
    this.store
      .statement('INSERT INTO interventions VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1')
      .run(runId, kind, cause);
  }
}
