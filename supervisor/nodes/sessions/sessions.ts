import { toUsd } from '../../../protocol/money.js';
import { LONG_IDLE_MS, type Page, type Session } from '../../../protocol/records/index.js';
import { Turn } from '../../../protocol/turns.js';
import type { SessionView } from '../../../protocol/temporal/index.js';
import {
  type Actor,
  type Capability,
  type Projection,
  rowsBefore,
  type Store,
  toPage,
  type Visibility,
  VISIBLE,
  visibleTo,
} from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import { trackSessions } from './tracker.js';

const SELECT = `
  SELECT rowid AS position, id, node_id AS nodeId, project, run_id AS runId, parent_id AS parentId, model,
         iif(status = 'busy' AND open_asks > 0, 'asking', status) AS status,
         compactions, attach, current_task AS currentTask, started_at AS startedAt, last_activity_at AS lastActivityAt
  FROM sessions`;

/** A person's session never ends, but drops out when it is old. Bind it with `openTo`. */
const OPEN = `status != 'ended' AND (run_id IS NOT NULL OR last_activity_at > @since) AND ${VISIBLE}`;

function openTo(actor: Actor): Visibility & { since: string } {
  return { ...visibleTo(actor), since: new Date(Date.now() - LONG_IDLE_MS).toISOString() };
}

type SessionRow = Omit<Session, 'node' | 'tokens' | 'contextTokens' | 'contextLimit' | 'costUsd'> & {
  position: number;
  nodeId: string;
};

interface UsageTotals {
  prompt: number;
  completion: number;
  microUsd: number | null;
  model: string | null;
  contextTokens: number | null;
  contextLimit: number | null;
}

/** The session tracker. */
export class Sessions implements Capability {
  readonly projections: Projection[];

  constructor(
    private readonly store: Store,
    private readonly nodes: NodeTable,
  ) {
    this.projections = trackSessions(store);
  }

  get(id: string): Session | undefined {
    return this.select('WHERE id = @id', { id }).map((row) => this.toSession(row))[0];
  }

  nodeIdOf(id: string): string | undefined {
    return this.select('WHERE id = @id', { id })[0]?.nodeId;
  }

  page(
    filter: { project: string | undefined; after: string | undefined; limit: number },
    actor: Actor,
  ): Page<Session> {
    const ofProject = filter.project === undefined ? '' : 'AND project = @project';
    const rows = this.select(
      `WHERE rowid < @before AND ${VISIBLE} ${ofProject} ORDER BY rowid DESC LIMIT @limit + 1`,
      {
        ...filter,
        ...visibleTo(actor),
        before: rowsBefore(filter.after),
      },
    );
    return toPage(rows, filter.limit, {
      cursorOf: ({ position }) => position,
      itemOf: (row) => this.toSession(row),
    });
  }

  /** The sessions that have not ended, of one project or of all. */
  open(actor: Actor, project?: string): Session[] {
    const ofProject = project === undefined ? '' : 'AND project = @project';
    const rows = this.select(`WHERE ${OPEN} ${ofProject} ORDER BY rowid`, { ...openTo(actor), project });
    return rows.map((row) => this.toSession(row));
  }

  countOpen(actor: Actor): number {
    const count = `SELECT count(*) AS count FROM sessions WHERE ${OPEN}`;
    return this.store.statement<{ count: number }>(count).get(openTo(actor))?.count ?? 0;
  }

  /** A node's open sessions that belong to no run and have no parent. */
  outsideRunsOn(nodeId: string, actor: Actor, limit: number): { latest: Session[]; count: number } {
    const rows = this.select(
      `WHERE node_id = @nodeId AND run_id IS NULL AND parent_id IS NULL AND ${OPEN} ORDER BY rowid DESC`,
      { ...openTo(actor), nodeId },
    );
    return { latest: rows.slice(0, limit).map((row) => this.toSession(row)), count: rows.length };
  }

  ofRun(runId: string): Session[] {
    return this.select('WHERE run_id = @runId ORDER BY rowid', { runId }).map((row) => this.toSession(row));
  }

  rootIdsOf(runId: string): string[] {
    return this.select('WHERE run_id = @runId AND parent_id IS NULL ORDER BY rowid', { runId }).map(
      ({ id }) => id,
    );
  }

  /** With their subagents'. Null before the first model call. */
  costOfRuns(runIds: string[]): number | null {
    const total = this.store
      .statement<{ microUsd: number | null }>(
        'SELECT sum(micro_usd) AS microUsd FROM usage WHERE run_id IS NOT NULL AND session_id IN (SELECT id FROM sessions WHERE run_id IN (SELECT value FROM json_each(?)))',
      )
      .get(JSON.stringify(runIds));
    return knownUsd(total?.microUsd);
  }

  /** What a run's workflow knows of its session. */
  viewOf(id: string): Omit<SessionView, 'number'> {
    const row = this.store
      .statement<{ turn: string | null; compactions: number; status: string }>(
        'SELECT turn, compactions, status FROM sessions WHERE id = ?',
      )
      .get(id);
    const { contextTokens, contextLimit } = this.usageOf(id) ?? {};
    return {
      id,
      turn: row?.turn ? Turn.parse(JSON.parse(row.turn)) : null,
      compactions: row?.compactions ?? 0,
      contextPercent: contextTokens && contextLimit ? Math.floor((100 * contextTokens) / contextLimit) : 0,
      ended: row?.status === 'ended',
    };
  }

  private select(clause: string, values: object): SessionRow[] {
    return this.store.statement<SessionRow>(`${SELECT} ${clause}`).all(values);
  }

  private toSession({ position: _, nodeId, ...row }: SessionRow): Session {
    const node = this.nodes.get(nodeId);
    const usage = this.usageOf(row.id);
    const { prompt = 0, completion = 0, contextTokens = null, contextLimit = null } = usage ?? {};
    return {
      ...row,
      node: node?.name ?? nodeId,
      status: node?.status === 'offline' && row.status !== 'ended' ? 'unreachable' : row.status,
      model: usage?.model ?? row.model,
      tokens: { prompt, completion, total: prompt + completion },
      contextTokens,
      contextLimit,
      costUsd: knownUsd(usage?.microUsd),
    };
  }

  private usageOf(sessionId: string): UsageTotals | undefined {
    // Beside max(), SQLite takes the plain columns from the row that has the maximum: the latest message.
    return this.store
      .statement<UsageTotals>(
        `SELECT total(input + cache_read + cache_write) AS prompt, total(output + reasoning) AS completion,
                sum(micro_usd) AS microUsd, max(event_id), model, context_limit AS contextLimit,
                coalesce(context_tokens, input + cache_read + cache_write + output + reasoning) AS contextTokens
         FROM usage WHERE session_id = ? AND NOT cut_off`,
      )
      .get(sessionId);
  }
}

function knownUsd(microUsd: number | null | undefined): number | null {
  return typeof microUsd === 'number' ? toUsd(microUsd) : null;
}
