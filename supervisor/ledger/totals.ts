import type { Store } from '../store/index.js';
import { dayOf, type Period, timezoneName } from './calendar.js';

const MIGRATIONS = [
  `CREATE TABLE spend_days (
     dimension TEXT NOT NULL, key TEXT NOT NULL, day TEXT NOT NULL, tokens INTEGER NOT NULL, micro_usd INTEGER NOT NULL,
     unpriced_tokens INTEGER NOT NULL, cut_off_calls INTEGER NOT NULL, PRIMARY KEY (dimension, key, day)) WITHOUT ROWID;
   CREATE INDEX spend_by_day ON spend_days (dimension, day);
   CREATE TABLE spend_quarters (
     project TEXT NOT NULL, start INTEGER NOT NULL, micro_usd INTEGER NOT NULL, PRIMARY KEY (project, start)) WITHOUT ROWID;
   CREATE TABLE spend_timezone (name TEXT NOT NULL);`,
];

const QUARTER_MS = 15 * 60_000;

/** The one key of the dimension `fleet`, and the project under which all quarters are summed. */
export const WHOLE_FLEET = '';
/** For usage that belongs to no project or no run. No name can have a slash. */
const NONE = 'n/a';

export type Dimension = 'fleet' | 'model' | 'project' | 'node' | 'run';

export interface Sum {
  tokens: number;
  microUsd: number;
  unpricedTokens: number;
  cutOffCalls: number;
}

/** What one message used. */
export interface Entry {
  at: number;
  model: string;
  project: string | null;
  node: string;
  runId: string | null;
  tokens: number;
  microUsd: number | null;
  cutOff: number;
}

const SUMS =
  'sum(tokens) AS tokens, sum(micro_usd) AS microUsd, sum(unpriced_tokens) AS unpricedTokens, sum(cut_off_calls) AS cutOffCalls';

/** Sums by day, so that a report costs the same however many messages there were. */
export class Totals {
  /** Usage comes in floods, so each sum is written once a commit. */
  private readonly pending = new Map<string, Omit<Entry, keyof Sum | 'cutOff'> & Sum>();

  constructor(private readonly store: Store) {
    store.migrate('totals', MIGRATIONS);
  }

  /** With -1 it takes back an entry that is being replaced. Call inside a transaction. */
  add({ at, model, project, node, runId, tokens, microUsd, cutOff }: Entry, sign: 1 | -1): void {
    const start = at - (at % QUARTER_MS);
    const id = `${start}\0${model}\0${project}\0${node}\0${runId}`;
    const sum = this.pending.get(id) ?? {
      at: start,
      model,
      project,
      node,
      runId,
      tokens: 0,
      microUsd: 0,
      unpricedTokens: 0,
      cutOffCalls: 0,
    };
    this.pending.set(id, sum);

    sum.tokens += sign * tokens;
    sum.microUsd += sign * (microUsd ?? 0);
    sum.unpricedTokens += microUsd === null ? sign * tokens : 0;
    sum.cutOffCalls += sign * cutOff;
    this.store.beforeCommit(this.write);
    this.store.afterRollback(this.forget);
  }

  spent(dimension: Dimension, key: string, { from, to }: Period): number {
    this.write();
    return (
      this.store
        .statement<{ total: number }>(
          'SELECT coalesce(sum(micro_usd), 0) AS total FROM spend_days WHERE dimension = ? AND key = ? AND day BETWEEN ? AND ?',
        )
        .get(dimension, key, from, to)?.total ?? 0
    );
  }

  sums(dimension: Dimension, groupedBy: 'key' | 'day', { from, to }: Period): (Sum & { key: string })[] {
    return this.store
      .statement<Sum & { key: string }>(
        `SELECT ${groupedBy} AS key, ${SUMS} FROM spend_days INDEXED BY spend_by_day WHERE dimension = ? AND day BETWEEN ? AND ?
         GROUP BY 1 HAVING sum(tokens) > 0 OR sum(micro_usd) > 0 OR sum(cut_off_calls) > 0`,
      )
      .all(dimension, from, to);
  }

  quartersSince(project: string, time: number): { start: number; microUsd: number }[] {
    return this.store
      .statement<{ start: number; microUsd: number }>(
        'SELECT start, micro_usd AS microUsd FROM spend_quarters WHERE project = ? AND start >= ? ORDER BY start',
      )
      .all(project, time);
  }

  /** Days are local, so another time zone needs them summed anew. */
  followTimezone(allEntries: () => Iterable<Entry>): void {
    const { store } = this;
    if (store.statement<{ name: string }>('SELECT name FROM spend_timezone').get()?.name === timezoneName())
      return;
    store.transaction(() => {
      for (const table of ['spend_days', 'spend_quarters', 'spend_timezone'])
        store.statement(`DELETE FROM ${table}`).run();
      store.statement('INSERT INTO spend_timezone VALUES (?)').run(timezoneName());
      for (const entry of allEntries()) this.add(entry, 1);
    });
  }

  private readonly forget = (): void => this.pending.clear();

  private readonly write = (): void => {
    if (this.pending.size === 0) return;
    const addToDay = this.store.statement(
      `INSERT INTO spend_days VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
         tokens = tokens + excluded.tokens, micro_usd = micro_usd + excluded.micro_usd,
         unpriced_tokens = unpriced_tokens + excluded.unpriced_tokens, cut_off_calls = cut_off_calls + excluded.cut_off_calls`,
    );
    const addToQuarter = this.store.statement(
      'INSERT INTO spend_quarters VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET micro_usd = micro_usd + excluded.micro_usd',
    );

    for (const {
      at,
      model,
      project,
      node,
      runId,
      tokens,
      microUsd,
      unpricedTokens,
      cutOffCalls,
    } of this.pending.values()) {
      // Every zone's midnight is the start of a quarter of an hour.
      const day = dayOf(new Date(at));
      const keys: Record<Dimension, string> = {
        fleet: WHOLE_FLEET,
        model,
        project: project ?? NONE,
        node,
        run: runId ?? NONE,
      };
      for (const [dimension, key] of Object.entries(keys))
        addToDay.run(dimension, key, day, tokens, microUsd, unpricedTokens, cutOffCalls);
      for (const key of [WHOLE_FLEET, keys.project]) addToQuarter.run(key, at, microUsd);
    }
    this.pending.clear();
  };
}
