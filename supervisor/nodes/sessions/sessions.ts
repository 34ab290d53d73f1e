import type { SelectQueryBuilder } from 'kysely';
import * as z from 'zod';
import { toUsd } from '../../../protocol/money.js';
import { LONG_IDLE_MS, type Page, Session } from '../../../protocol/records/index.js';
import type { SessionView } from '../../../protocol/temporal/index.js';
import { Turn } from '../../../protocol/turns.js';
import {
  type Actor,
  type Capability,
  column,
  isVisibleTo,
  mapPage,
  type Projection,
  type RowOf,
  rowsBefore,
  type SchemaOf,
  type Store,
  type Table,
  toPage,
} from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import { trackSessions } from './tracker.js';

const COLUMNS = {
  ...Session.omit({
    node: true,
    tokens: true,
    contextTokens: true,
    contextLimit: true,
    costUsd: true,
    approximateUsd: true,
  }).shape,
  nodeId: column.text,
  openAsks: column.number,
  /** JSON, which lists have no need to parse. */
  turn: column.textOrNull,
};

type SessionRow = RowOf<typeof COLUMNS>;
type SessionQuery = SelectQueryBuilder<SchemaOf<'sessions', typeof COLUMNS>, 'sessions', object>;

/** The `usage` table is the ledger's, in a group above this one, so it is read in plain SQL. */
const UsageTotals = z.object({
  prompt: column.number,
  completion: column.number,
  microUsd: column.numberOrNull,
  approximateMicroUsd: column.number,
  model: column.textOrNull,
  contextTokens: column.numberOrNull,
  contextLimit: column.numberOrNull,
});
const RunsCost = UsageTotals.pick({ microUsd: true, approximateMicroUsd: true });
const COST = 'sum(micro_usd) AS microUsd, total(micro_usd * approximate) AS approximateMicroUsd';

type Cost = Pick<Session, 'costUsd' | 'approximateUsd'>;

/** The sessions of all nodes, as their events tell, with what each has used. */
export class Sessions implements Capability {
  readonly projections: Projection[];
  private readonly table: Table<'sessions', typeof COLUMNS>;

  constructor(
    private readonly store: Store,
    private readonly nodes: NodeTable,
  ) {
    this.projections = trackSessions(store);
    this.table = store.table('sessions', COLUMNS);
  }

  get(id: string): Session | undefined {
    const row = this.table.find({ id });
    return row && this.toSession(row);
  }

  nodeIdOf(id: string): string | undefined {
    return this.table.find({ id })?.nodeId;
  }

  page(
    { project, after, limit }: { project: string | undefined; after: string | undefined; limit: number },
    actor: Actor,
  ): Page<Session> {
    const query = this.visibleTo(actor, project)
      .selectAll()
      .select('rowid')
      .where('rowid', '<', rowsBefore(after));
    return mapPage(
      toPage(this.store.queries.all(query.orderBy('rowid', 'desc').limit(limit + 1)), limit, 'rowid'),
      ({ rowid: _, ...row }) => this.toSession(row),
    );
  }

  /** The sessions that have not ended, of one project or of all. */
  open(actor: Actor, project?: string): Session[] {
    const rows = this.store.queries.all(this.openTo(actor, project).selectAll().orderBy('rowid'));
    return rows.map((row) => this.toSession(row));
  }

  countOpen(actor: Actor): number {
    const query = this.openTo(actor).select(({ fn }) => fn.countAll<number>().as('count'));
    return this.store.queries.first(query)?.count ?? 0;
  }

  /** A node's open sessions that belong to no run and have no parent. */
  outsideRunsOn(nodeId: string, actor: Actor, limit: number): { latest: Session[]; count: number } {
    const query = this.openTo(actor).where((eb) => eb.and({ nodeId, runId: null, parentId: null }));
    const rows = this.store.queries.all(query.selectAll().orderBy('rowid', 'desc'));
    return { latest: rows.slice(0, limit).map((row) => this.toSession(row)), count: rows.length };
  }

  ofRun(runId: string): Session[] {
    return this.table.all({ runId }).map((row) => this.toSession(row));
  }

  rootIdsOf(runId: string): string[] {
    return this.table.all({ runId, parentId: null }).map(({ id }) => id);
  }

  /** With their subagents'. Null before the first model call. */
  costOfRuns(runIds: string[]): Cost {
    const select = `SELECT ${COST} FROM usage WHERE run_id IS NOT NULL
      AND session_id IN (SELECT id FROM sessions WHERE run_id IN (SELECT value FROM json_each(?)))`;
    return costFrom(RunsCost.parse(this.store.statement(select).get(JSON.stringify(runIds))));
  }

  /** What a run's workflow knows of its session. */
  viewOf(id: string): Omit<SessionView, 'number'> {
    const row = this.table.find({ id });
    const { contextTokens, contextLimit } = this.usageOf(id);
    return {
      id,
      turn: row?.turn ? Turn.parse(JSON.parse(row.turn)) : null,
      compactions: row?.compactions ?? 0,
      contextPercent: contextTokens && contextLimit ? Math.floor((100 * contextTokens) / contextLimit) : 0,
      ended: row?.status === 'ended',
    };
  }

  private visibleTo(actor: Actor, project?: string): SessionQuery {
    const query = this.table.db.selectFrom('sessions').where(isVisibleTo(actor));
    return project === undefined ? query : query.where('project', '=', project);
  }

  /** A session outside any run never ends, so it counts as open only until it has been idle for long. */
  private openTo(actor: Actor, project?: string): SessionQuery {
    const since = new Date(Date.now() - LONG_IDLE_MS).toISOString();
    return this.visibleTo(actor, project)
      .where('status', '!=', 'ended')
      .where((eb) => eb('runId', 'is not', null).or('lastActivityAt', '>', since));
  }

  private toSession({ turn: _, openAsks, nodeId, ...row }: SessionRow): Session {
    const node = this.nodes.get(nodeId);
    const { prompt, completion, model, microUsd, approximateMicroUsd, ...context } = this.usageOf(row.id);
    const status = row.status === 'busy' && openAsks > 0 ? 'asking' : row.status;
    return {
      ...row,
      ...context,
      node: node?.name ?? nodeId,
      status: node?.status === 'offline' && status !== 'ended' ? 'unreachable' : status,
      model: model ?? row.model,
      tokens: { prompt, completion, total: prompt + completion },
      ...costFrom({ microUsd, approximateMicroUsd }),
    };
  }

  private usageOf(sessionId: string): z.infer<typeof UsageTotals> {
    // Beside max(), SQLite takes the plain columns from the row that has the maximum: the latest message
    // whose context is known.
    const select = `SELECT total(input + cache_read + cache_write) AS prompt, total(output + reasoning) AS completion,
        ${COST}, max(event_id * (NOT cut_off OR context_tokens > 0)), model, context_limit AS contextLimit,
        coalesce(context_tokens, input + cache_read + cache_write + output + reasoning) AS contextTokens
      FROM usage WHERE session_id = ?`;
    return UsageTotals.parse(this.store.statement(select).get(sessionId));
  }
}

function costFrom({ microUsd, approximateMicroUsd }: z.infer<typeof RunsCost>): Cost {
  return { costUsd: microUsd === null ? null : toUsd(microUsd), approximateUsd: toUsd(approximateMicroUsd) };
}
