import type { Store } from '../../core/index.js';
import type { DayRange } from './days.js';
import type { Line } from './reader.js';

const MIGRATIONS = [
  `CREATE TABLE bills (provider TEXT NOT NULL, day TEXT NOT NULL, model TEXT, micro_usd INTEGER NOT NULL);
   CREATE INDEX bills_by_day ON bills (day, provider);
   CREATE TABLE bill_coverage (
     provider TEXT PRIMARY KEY, scope TEXT NOT NULL, covers_from TEXT NOT NULL, covers_to TEXT NOT NULL,
     read_to TEXT NOT NULL, fetched_at TEXT NOT NULL
   );`,
];

export interface Bill {
  provider: string;
  /** `YYYY-MM-DD`, the provider's day. */
  day: string;
  /** As the provider names it; null for a line of no model. */
  model: string | null;
  microUsd: number;
}

export interface Coverage {
  scope: string;
  coversFrom: string;
  coversTo: string;
  /** Where the last reading ended. It is behind `coversTo` while old days are read again. */
  readTo: string;
  fetchedAt: string;
}

export class BillTable {
  constructor(private readonly store: Store) {
    store.migrate('billing', MIGRATIONS);
  }

  between(firstDay: string, lastDay: string): Bill[] {
    return this.store
      .statement<Bill>(
        `SELECT provider, day, model, micro_usd AS microUsd FROM bills
         WHERE day BETWEEN ? AND ? ORDER BY day, provider, model`,
      )
      .all(firstDay, lastDay);
  }

  coverageOf(provider: string): Coverage | undefined {
    return this.store
      .statement<Coverage>(
        `SELECT scope, covers_from AS coversFrom, covers_to AS coversTo, read_to AS readTo, fetched_at AS fetchedAt
         FROM bill_coverage WHERE provider = ?`,
      )
      .get(provider);
  }

  /** Whole days are replaced, so a line that the provider has withdrawn goes too. */
  replace(provider: string, scope: string, { firstDay, lastDay }: DayRange, lines: Line[]): void {
    this.store.transaction(() => {
      this.store
        .statement('DELETE FROM bills WHERE provider = ? AND day BETWEEN ? AND ?')
        .run(provider, firstDay, lastDay);
      for (const { day, model, microUsd } of lines)
        this.store.statement('INSERT INTO bills VALUES (?, ?, ?, ?)').run(provider, day, model, microUsd);

      this.store
        .statement(
          `INSERT INTO bill_coverage VALUES (@provider, @scope, @firstDay, @lastDay, @lastDay, @now)
           ON CONFLICT (provider) DO UPDATE SET scope = @scope, covers_from = min(covers_from, @firstDay),
             covers_to = max(covers_to, @lastDay), read_to = @lastDay, fetched_at = @now`,
        )
        .run({ provider, scope, firstDay, lastDay, now: new Date().toISOString() });
    });
  }
}
