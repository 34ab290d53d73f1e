import type { Pricing } from '../../../protocol/config/cost.js';
import { sessionUsage, type Usage } from '../../../protocol/events/index.js';
import { costOf } from '../../../protocol/money.js';
import {
  type Capability,
  defineHook,
  type Hooks,
  type NewEvent,
  onEvent,
  type Statement,
  type Store,
  type Teams,
} from '../../core/index.js';
import { timezoneName } from './calendar.js';
import { type Entry, Totals } from './totals.js';

const MIGRATIONS = [
  `CREATE TABLE usage (
     session_id TEXT NOT NULL, message_id TEXT NOT NULL, event_id INTEGER NOT NULL, at INTEGER NOT NULL,
     project TEXT, node TEXT NOT NULL, run_id TEXT, model TEXT NOT NULL,
     input INTEGER NOT NULL, output INTEGER NOT NULL, reasoning INTEGER NOT NULL,
     cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, micro_usd INTEGER, context_limit INTEGER,
     context_tokens INTEGER, cut_off INTEGER NOT NULL, PRIMARY KEY (session_id, message_id)) WITHOUT ROWID;`,
  `ALTER TABLE usage ADD COLUMN unpriced INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE usage ADD COLUMN approximate INTEGER NOT NULL DEFAULT 0;
   UPDATE usage SET unpriced = 1 WHERE micro_usd IS NULL AND NOT cut_off;`,
];

const ENTRIES = `SELECT at, model, project, node, run_id AS runId, micro_usd AS microUsd, cut_off AS cutOff, unpriced, approximate,
                        input + output + reasoning + cache_read + cache_write AS tokens FROM usage`;

export interface Charge {
  project: string | null;
  runId: string | null;
  nodeId: string;
  model: string;
  /** What this report adds. A correction may take something off. */
  microUsd: number;
  isUnpriced: boolean;
}

export const usageCharged = defineHook<[charge: Charge]>();
/** Gives the earliest time at which the usage that a run's node reports now can have happened. */
export const earliestSpend = defineHook<[runId: string, nodeId: string], number>();

/** What each message of each session has used, counted once. */
export class Ledger implements Capability {
  readonly projections = [onEvent(sessionUsage, (event, usage, id) => this.record(event, usage, id))];
  readonly totals: Totals;
  private readonly insert: Statement;

  constructor(
    private readonly store: Store,
    private readonly hooks: Hooks,
    readonly pricing: Pricing,
    private readonly teams: Pick<Teams, 'all' | 'ofProject'>,
  ) {
    store.migrate('ledger', MIGRATIONS);
    this.totals = new Totals(store, (project) => teams.ofProject(project)?.name);
    this.insert = store.statement(
      'INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
    );
  }

  start(): void {
    this.rebuildTotalsIfStale();
  }

  rebuildTotalsIfStale(): void {
    const owners = this.teams.all().map(({ name, projects }) => [name, projects]);
    this.totals.rebuildIfChanged(JSON.stringify([timezoneName(), owners]), () =>
      this.store.statement<Entry>(ENTRIES).iterate(),
    );
  }

  private record(
    { sessionId, node, project = null, runId: owner = null, at: reportedAt }: NewEvent,
    usage: Usage,
    eventId: number,
  ): void {
    if (!sessionId || !node) return;
    const { messageId, model, contextLimit = null, contextTokens = null, beforeRunAt, calledAt } = usage;
    const runId = beforeRunAt === undefined ? owner : null;
    const { input, output, reasoning = 0, cacheRead = 0, cacheWrite = 0 } = usage.tokens;
    const counts = [input, output, reasoning, cacheRead, cacheWrite].map(Math.round);
    const tokens = counts.reduce((sum, count) => sum + count);
    const cost = costOf(usage, this.pricing);
    const isEstimate = Boolean(usage.cutOff || usage.provisional);
    // An estimate may lack a price that the harness knows.
    const isUnpriced = cost.isUnpriced && tokens > 0 && !isEstimate;
    const [cutOff, unpriced, approximate] = [
      usage.cutOff ? (usage.calls ?? 1) : 0,
      Number(isUnpriced),
      Number(isUnpriced || isEstimate),
    ];
    const { microUsd } = cost;
    const figures = { model, microUsd, cutOff, unpriced, approximate, tokens };
    // A node whose clock is wrong must not spend on a day that no budget looks at.
    const earliest = runId === null ? 0 : Math.max(0, ...this.hooks.call(earliestSpend, runId, node.id));
    const at = Math.min(Math.max(earliest, Date.parse(beforeRunAt ?? calledAt ?? reportedAt)), Date.now());

    const values = [model, ...counts, microUsd, contextLimit, contextTokens, cutOff, unpriced, approximate];
    const isNew =
      this.insert.run(sessionId, messageId, eventId, at, project, node.name, runId, ...values).changes > 0;
    const earlier = isNew ? undefined : this.replace(sessionId, messageId, values);
    const entry = { at, project, node: node.name, runId, ...earlier, ...figures };
    this.totals.add(entry, 1);

    const added = microUsd - (earlier?.microUsd ?? 0);
    this.hooks.call(usageCharged, {
      project: entry.project,
      runId: entry.runId,
      nodeId: node.id,
      model,
      microUsd: added,
      isUnpriced,
    });
  }

  /** A corrected figure keeps the message's time, and its place in the order. Gives the entry as it was. */
  private replace(sessionId: string, messageId: string, values: unknown[]): Entry | undefined {
    const earlier = this.store
      .statement<Entry>(`${ENTRIES} WHERE session_id = ? AND message_id = ?`)
      .get(sessionId, messageId);
    if (earlier) this.totals.add(earlier, -1);
    this.store
      .statement(
        `UPDATE usage SET model = ?, input = ?, output = ?, reasoning = ?, cache_read = ?, cache_write = ?, micro_usd = ?,
           context_limit = ?, context_tokens = ?, cut_off = ?, unpriced = ?, approximate = ? WHERE session_id = ? AND message_id = ?`,
      )
      .run(...values, sessionId, messageId);
    return earlier;
  }
}
