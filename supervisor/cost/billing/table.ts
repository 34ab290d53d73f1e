import { column, type RowOf, type Store, type Table } from '../../core/index.js';
import type { DayRange } from './days.js';
import type { BillLine } from './reader.js';

const MIGRATIONS = [
  `CREATE TABLE bills (provider TEXT NOT NULL, day TEXT NOT NULL, model TEXT, micro_usd INTEGER NOT NULL);
   CREATE INDEX bills_by_day ON bills (day, provider);
   CREATE TABLE bill_coverage (
     provider TEXT PRIMARY KEY, scope TEXT NOT NULL, covers_from TEXT NOT NULL, covers_to TEXT NOT NULL,
     read_to TEXT NOT NULL, fetched_at TEXT NOT NULL
   );`,
];

const COLUMNS = {
  provider: column.text,
  /** `YYYY-MM-DD`, the provider's day. */
  day: column.text,
  /** As the provider names it; null for a line of no model. */
  model: column.textOrNull,
  microUsd: column.number,
};

const COVERAGE_COLUMNS = {
  provider: column.text,
  scope: column.text,
  coversFrom: column.text,
  coversTo: column.text,
  /** Where the last reading ended. It is behind `coversTo` while old days are read again. */
  readTo: column.text,
  fetchedAt: column.text,
};

export type Bill = RowOf<typeof COLUMNS>;
export type Coverage = Omit<RowOf<typeof COVERAGE_COLUMNS>, 'provider'>;

export class BillTable {
  private readonly bills: Table<'bills', typeof COLUMNS>;
  private readonly coverage: Table<'billCoverage', typeof COVERAGE_COLUMNS>;

  constructor(private readonly store: Store) {
    store.migrate('billing', MIGRATIONS);
    this.bills = store.table('bills', COLUMNS);
    this.coverage = store.table('billCoverage', COVERAGE_COLUMNS);
  }

  between(firstDay: string, lastDay: string): Bill[] {
    const query = this.bills.db.selectFrom('bills').where((eb) => eb.between('day', firstDay, lastDay));
    return this.store.queries.all(query.selectAll().orderBy('day').orderBy('provider').orderBy('model'));
  }

  coverageOf(provider: string): Coverage | undefined {
    return this.coverage.find({ provider });
  }

  /** Whole days are replaced, so a line that the provider has withdrawn goes too. */
  replace(provider: string, scope: string, { firstDay, lastDay }: DayRange, lines: BillLine[]): void {
    this.store.transaction(() => {
      const ofProvider = this.bills.db.deleteFrom('bills').where('provider', '=', provider);
      this.store.queries.run(ofProvider.where((eb) => eb.between('day', firstDay, lastDay)));
      for (const line of lines) this.bills.insert({ ...line, provider });

      const known = this.coverageOf(provider);
      const coversFrom = known && known.coversFrom < firstDay ? known.coversFrom : firstDay;
      const coversTo = known && known.coversTo > lastDay ? known.coversTo : lastDay;
      const fetchedAt = new Date().toISOString();
      this.coverage.insert({ provider, scope, coversFrom, coversTo, readTo: lastDay, fetchedAt }, 'update');
    });
  }
}
