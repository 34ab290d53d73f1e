import type { Store } from '../../core/index.js';
import type { Period } from './calendar.js';

export type Dimension = 'fleet' | 'model' | 'project' | 'node' | 'run';

export interface Sum {
  tokens: number;
  microUsd: number;
  unpricedTokens: number;
  cutOffCalls: number;
}

const SUMS =
  'sum(tokens) AS tokens, sum(micro_usd) AS microUsd, sum(unpriced_tokens) AS unpricedTokens, sum(cut_off_calls) AS cutOffCalls';

/** Reads the totals of the fleet, or of one team. For a team, the dimension `fleet` is all of its projects. */
export class Sums {
  constructor(
    private readonly store: Store,
    private readonly team: string,
  ) {}

  spent(dimension: Dimension, key: string, { from, to }: Period): number {
    return (
      this.store
        .statement<{ total: number }>(
          'SELECT coalesce(sum(micro_usd), 0) AS total FROM spend_days WHERE team = ? AND dimension = ? AND key = ? AND day BETWEEN ? AND ?',
        )
        .get(this.team, dimension, key, from, to)?.total ?? 0
    );
  }

  sums(dimension: Dimension, groupedBy: 'key' | 'day', { from, to }: Period): (Sum & { key: string })[] {
    return this.store
      .statement<Sum & { key: string }>(
        `SELECT ${groupedBy} AS key, ${SUMS} FROM spend_days INDEXED BY spend_by_day WHERE team = ? AND dimension = ? AND day BETWEEN ? AND ?
         GROUP BY 1 HAVING sum(tokens) > 0 OR sum(micro_usd) > 0 OR sum(cut_off_calls) > 0`,
      )
      .all(this.team, dimension, from, to);
  }

  quartersSince(project: string, time: number): { start: number; microUsd: number }[] {
    return this.store
      .statement<{ start: number; microUsd: number }>(
        'SELECT start, micro_usd AS microUsd FROM spend_quarters WHERE team = ? AND project = ? AND start >= ? ORDER BY start',
      )
      .all(this.team, project, time);
  }
}
