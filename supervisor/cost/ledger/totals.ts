import { column, type Store, type WriteBuffer } from '../../core/index.js';
import { dayOf } from './calendar.js';
import { DAY_COLUMNS, QUARTER_COLUMNS, type Dimension, type Sum, Sums } from './sums.js';

const MIGRATIONS = [
  `CREATE TABLE spend_days (
     team TEXT NOT NULL, dimension TEXT NOT NULL, key TEXT NOT NULL, day TEXT NOT NULL, tokens INTEGER NOT NULL, micro_usd INTEGER NOT NULL,
     unpriced_tokens INTEGER NOT NULL, cut_off_calls INTEGER NOT NULL, PRIMARY KEY (team, dimension, key, day)) WITHOUT ROWID;
   CREATE INDEX spend_by_day ON spend_days (team, dimension, day);
   CREATE TABLE spend_quarters (
     team TEXT NOT NULL, project TEXT NOT NULL, start INTEGER NOT NULL, micro_usd INTEGER NOT NULL, PRIMARY KEY (team, project, start)) WITHOUT ROWID;
   CREATE TABLE spend_basis (basis TEXT NOT NULL);`,
  'ALTER TABLE spend_days ADD COLUMN approximate_micro_usd INTEGER NOT NULL DEFAULT 0;',
];

const QUARTER_MS = 15 * 60_000;

/** The one key of the dimension `fleet`, and the project under which all quarters are summed. */
export const WHOLE_FLEET = '';
/** For usage that belongs to no project or no run. No name can have a slash. */
const NONE = 'n/a';

const NO_TEAM = '';

/** What one message used. */
export interface Entry {
  at: number;
  model: string;
  project: string | null;
  node: string;
  runId: string | null;
  tokens: number;
  /** Null for what 0.1 stored of a model with no price. */
  microUsd: number | null;
  /** A count, as retention sums old calls into one entry. */
  cutOff: number;
  /** These two are 0 or 1. */
  unpriced: number;
  approximate: number;
}

/** Sums by day, so that a report costs the same however many messages there were. */
export class Totals implements WriteBuffer {
  /** Usage comes in floods, so each sum is written once a commit. */
  private readonly pending = new Map<
    string,
    Pick<Entry, 'at' | 'model' | 'project' | 'node' | 'runId'> & Sum
  >();
  private readonly tables;

  /** Each sum is kept twice: for the whole fleet, and for the team of its project. */
  constructor(
    private readonly store: Store,
    private readonly teamOf: (project: string | null) => string | undefined = () => undefined,
  ) {
    store.migrate('totals', MIGRATIONS);
    this.tables = {
      days: store.table('spendDays', DAY_COLUMNS),
      quarters: store.table('spendQuarters', QUARTER_COLUMNS),
      basis: store.table('spendBasis', { basis: column.text }),
    };
  }

  /** With -1 it takes back an entry that is being replaced. Call inside a transaction. */
  add(entry: Entry, sign: 1 | -1): void {
    const { at, model, project, node, runId, tokens, microUsd, unpriced, cutOff, approximate } = entry;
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
      approximateMicroUsd: 0,
    };
    this.pending.set(id, sum);

    sum.tokens += sign * tokens;
    sum.microUsd += sign * (microUsd ?? 0);
    sum.unpricedTokens += sign * unpriced * tokens;
    sum.cutOffCalls += sign * cutOff;
    sum.approximateMicroUsd += sign * approximate * (microUsd ?? 0);
    this.store.flushLater(this);
  }

  /** What one team has spent. With none, it is the whole fleet. */
  of(team: string | null = null): Sums {
    this.flush();
    return new Sums(this.store, team ?? NO_TEAM);
  }

  /** `basis` names the time zone and which team owns what. The sums depend on both. */
  rebuildIfChanged(basis: string, allEntries: () => Iterable<Entry>): void {
    if (this.tables.basis.has({ basis })) return;

    this.store.transaction(() => {
      for (const table of Object.values(this.tables)) table.delete({});
      this.tables.basis.insert({ basis });
      for (const entry of allEntries()) this.add(entry, 1);
    });
  }

  discard(): void {
    this.pending.clear();
  }

  flush(): void {
    if (this.pending.size === 0) return;
    const addToDay = this.store.statement(
      `INSERT INTO spend_days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
         tokens = tokens + excluded.tokens, micro_usd = micro_usd + excluded.micro_usd,
         unpriced_tokens = unpriced_tokens + excluded.unpriced_tokens, cut_off_calls = cut_off_calls + excluded.cut_off_calls,
         approximate_micro_usd = approximate_micro_usd + excluded.approximate_micro_usd`,
    );
    const addToQuarter = this.store.statement(
      'INSERT INTO spend_quarters VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET micro_usd = micro_usd + excluded.micro_usd',
    );

    // The runs of one commit share their rows for the fleet, a model, a project and a node.
    const [days, quarters] = [new RowSums(), new RowSums()];
    for (const sum of this.pending.values()) {
      const { at, model, project, node, runId } = sum;
      // Every zone's midnight is the start of a quarter of an hour.
      const day = dayOf(new Date(at));
      const keys: Record<Dimension, string> = {
        fleet: WHOLE_FLEET,
        model,
        project: project ?? NONE,
        node,
        run: runId ?? NONE,
      };
      for (const team of new Set([NO_TEAM, this.teamOf(project) ?? NO_TEAM])) {
        for (const [dimension, key] of Object.entries(keys)) days.add([team, dimension, key, day], sum);
        for (const key of [WHOLE_FLEET, keys.project]) quarters.add([team, key, at], sum);
      }
    }
    for (const { key, tokens, microUsd, unpricedTokens, cutOffCalls, approximateMicroUsd } of days.rows)
      addToDay.run(...key, tokens, microUsd, unpricedTokens, cutOffCalls, approximateMicroUsd);
    for (const { key, microUsd } of quarters.rows) addToQuarter.run(...key, microUsd);
    this.pending.clear();
  }
}

type RowKey = (string | number)[];

/** Adds up what goes into one row, so that it is written once. */
class RowSums {
  private readonly byKey = new Map<string, Sum & { key: RowKey }>();

  get rows(): Iterable<Sum & { key: RowKey }> {
    return this.byKey.values();
  }

  add(key: RowKey, { tokens, microUsd, unpricedTokens, cutOffCalls, approximateMicroUsd }: Sum): void {
    const id = key.join('\0');
    const row = this.byKey.get(id);
    if (!row)
      return void this.byKey.set(id, {
        key,
        tokens,
        microUsd,
        unpricedTokens,
        cutOffCalls,
        approximateMicroUsd,
      });
    row.tokens += tokens;
    row.microUsd += microUsd;
    row.unpricedTokens += unpricedTokens;
    row.cutOffCalls += cutOffCalls;
    row.approximateMicroUsd += approximateMicroUsd;
  }
}
