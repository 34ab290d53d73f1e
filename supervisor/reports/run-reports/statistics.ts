import { runChecked, runHandover, runMeasured, runResumed } from '../../../protocol/events/index.js';
import { DiffSize, Intervention, WorkSummary } from '../../../protocol/records/work.js';
import { type Capability, column, type NewEvent, onEvent, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE interventions (
     run_id TEXT NOT NULL, kind TEXT NOT NULL, cause TEXT NOT NULL, count INTEGER NOT NULL,
     PRIMARY KEY (run_id, kind, cause));
   CREATE TABLE work_accounts (run_id TEXT PRIMARY KEY, account TEXT NOT NULL);`,
];

const INTERVENTION_COLUMNS = { runId: column.text, ...Intervention.shape };
const WORK_COLUMNS = { runId: column.text, account: column.json(WorkSummary) };

/** For `summary` and `report`: each run's interventions, and what a final run has changed. */
export class RunStatistics implements Capability {
  readonly projections = [
    onEvent(runResumed, (event, { cause }) => {
      // That resume only delivers the feedback of a failed check, which is counted already.
      if (cause !== 'check_failed') this.count(event, 'resume', cause);
    }),
    onEvent(runHandover, (event, { cause }) => this.count(event, 'handover', cause)),
    onEvent(runChecked, (event, { check, passed }) => {
      if (!passed) this.count(event, 'failed_check', check);
    }),
    onEvent(runMeasured, ({ runId }, work) => {
      if (runId) this.work.insert({ runId, account: work }, 'update');
    }),
  ];
  private readonly interventions: Table<'interventions', typeof INTERVENTION_COLUMNS>;
  private readonly work: Table<'workAccounts', typeof WORK_COLUMNS>;

  constructor(store: Store) {
    store.migrate('account', MIGRATIONS);
    this.interventions = store.table('interventions', INTERVENTION_COLUMNS);
    this.work = store.table('workAccounts', WORK_COLUMNS);
  }

  /** In the order in which each first happened. */
  interventionsOf(runId: string): Intervention[] {
    return this.interventions.all({ runId }).map(({ kind, cause, count }) => ({ kind, cause, count }));
  }

  workOf(runId: string): WorkSummary | undefined {
    return this.work.find({ runId })?.account;
  }

  diffSizeOf(runId: string): DiffSize | undefined {
    const work = this.workOf(runId);
    return work && DiffSize.parse(work);
  }

  private count({ runId }: NewEvent, kind: Intervention['kind'], cause: string): void {
    if (!runId) return;
    const count = this.interventions.find({ runId, kind, cause })?.count ?? 0;
    this.interventions.insert({ runId, kind, cause, count: count + 1 }, 'update');
  }
}
