import { sql } from 'kysely';
import { column, queryBuilder, type RowOf, type SchemaOf, type Store } from '../../core/index.js';
import type { Period } from './calendar.js';

export type Dimension = 'fleet' | 'model' | 'project' | 'node' | 'run';

const { text, number } = column;
const SUM_COLUMNS = {
  tokens: number,
  microUsd: number,
  unpricedTokens: number,
  cutOffCalls: number,
  approximateMicroUsd: number,
};
export const DAY_COLUMNS = { team: text, dimension: text, key: text, day: text, ...SUM_COLUMNS };
export const QUARTER_COLUMNS = { team: text, project: text, start: number, microUsd: number };

export type SpendPart = 'micro_usd' | 'approximate_micro_usd';
export type Sum = RowOf<typeof SUM_COLUMNS>;

const db = queryBuilder<SchemaOf<'spendQuarters', typeof QUARTER_COLUMNS>>();

/** Reads the totals of the fleet, or of one team. For a team, the dimension `fleet` is all of its projects. */
export class Sums {
  constructor(
    private readonly store: Store,
    private readonly team: string,
  ) {}

  /** Plain SQL, as each commit with usage calls it for every budget that it touches. */
  spent(dimension: Dimension, key: string, { from, to }: Period, part: SpendPart = 'micro_usd'): number {
    const select = this.store.statement<{ total: number }>(
      `SELECT sum(${part}) AS total FROM spend_days WHERE team = ? AND dimension = ? AND key = ? AND day BETWEEN ? AND ?`,
    );
    return select.get(this.team, dimension, key, from, to)?.total ?? 0;
  }

  sums(dimension: Dimension, groupedBy: 'key' | 'day', { from, to }: Period): (Sum & { key: string })[] {
    const days = sql<RowOf<typeof DAY_COLUMNS>>`(SELECT * FROM spend_days INDEXED BY spend_by_day)`;
    const query = db
      .selectFrom(days.as('days'))
      .select((eb) => [
        eb.ref(groupedBy).as('key'),
        eb.fn.sum<number>('tokens').as('tokens'),
        eb.fn.sum<number>('microUsd').as('microUsd'),
        eb.fn.sum<number>('unpricedTokens').as('unpricedTokens'),
        eb.fn.sum<number>('cutOffCalls').as('cutOffCalls'),
        eb.fn.sum<number>('approximateMicroUsd').as('approximateMicroUsd'),
      ])
      .where((eb) => eb.and({ team: this.team, dimension }).and(eb.between('day', from, to)))
      .groupBy(`days.${groupedBy}`);
    return this.store.queries
      .all(query)
      .filter((sum) => sum.tokens > 0 || sum.microUsd > 0 || sum.cutOffCalls > 0);
  }

  quartersSince(project: string, time: number): { start: number; microUsd: number }[] {
    const query = db.selectFrom('spendQuarters').where((eb) => eb.and({ team: this.team, project }));
    return this.store.queries.all(
      query.select(['start', 'microUsd']).where('start', '>=', time).orderBy('start'),
    );
  }
}
