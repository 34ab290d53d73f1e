import { allowanceAsked, allowanceReturned, sessionEnded } from '../../protocol/events/index.js';
import { toUsd } from '../../protocol/money.js';
import { type Grant, grantAllowance, recallAllowance } from '../../protocol/requests.js';
import type { EventLog, NewEvent } from '../events/index.js';
import type { Fleet } from '../fleet/index.js';
import type { PostedRequests } from '../hub/index.js';
import type { Charge } from '../ledger/index.js';
import type { RunRow, Runs } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { Store } from '../store/index.js';
import type { Budget, Limits } from './limits.js';
import { shareOf } from './shares.js';

const MIGRATIONS = [
  // `unspent` is charged to the shared budgets until the node spends or returns it, also after its run has ended.
  `CREATE TABLE allowances (
     run_id TEXT NOT NULL REFERENCES runs (id), node_id TEXT NOT NULL, project TEXT NOT NULL, unspent INTEGER NOT NULL,
     size INTEGER NOT NULL, ask_id TEXT, recalled INTEGER NOT NULL, UNIQUE (run_id, node_id));
   CREATE INDEX open_allowance_asks ON allowances (ask_id) WHERE ask_id IS NOT NULL;`,
];

const STARVED =
  'What is left of a shared budget is in the allowances of other runs. It goes on when they spend or return it.';

interface AllowanceRow {
  run_id: string;
  node_id: string;
  project: string;
  unspent: number;
  size: number;
  ask_id: string | null;
  recalled: number;
}

export interface AllowanceParts {
  store: Store;
  events: EventLog;
  posted: PostedRequests;
  fleet: Fleet;
  sessions: Sessions;
  runs: Runs;
  limits: Limits;
}

/** What each run's node may spend without asking. All of it together never exceeds what is left of a budget. */
export class Allowances {
  /** `onChange` is called inside a transaction whenever an ask may have become answerable. */
  constructor(
    private readonly parts: AllowanceParts,
    onChange: (runId: string | null) => void,
  ) {
    const { store, events, fleet, sessions, runs } = parts;
    store.migrate('allowances', MIGRATIONS);

    const drop = ({ runId = null, node }: NewEvent): void => {
      const { changes } = store
        .statement('DELETE FROM allowances WHERE run_id = ? AND node_id = ?')
        .run(runId, node?.id);
      if (changes > 0) onChange(null);
    };
    events.on(allowanceReturned, drop);
    events.on(sessionEnded, (event) => sessions.get(event.sessionId ?? '')?.parentId === null && drop(event));
    fleet.changes.on('removed', (nodeId) => {
      store.statement('DELETE FROM allowances WHERE node_id = ?').run(nodeId);
      onChange(null);
    });

    events.on(allowanceAsked, ({ runId, node }, { askId }) => {
      const run = runs.table.find(runId ?? '');
      if (!run || !node) return;
      const [earlier] = this.select('run_id = ? AND node_id = ?', run.id, node.id);
      this.put({ ...run, node_id: node.id }, { size: earlier?.size ?? 0, ask_id: askId });
      onChange(run.id);
    });
  }

  /** For a new session. Under a shared budget it has nothing, and asks before its first call. */
  initialFor(run: RunRow): Grant {
    if (this.sharedBy(run).length > 0) return { usd: 0, lasts: false };
    // Recorded, so that it can be recalled.
    this.put(run, {});
    return this.wholeRestOf(run);
  }

  charge({ runId, nodeId, microUsd }: Charge): void {
    this.parts.store
      .statement(
        'UPDATE allowances SET unspent = max(0, unspent - ?) WHERE run_id = ? AND node_id = ? AND unspent > 0',
      )
      .run(microUsd, runId, nodeId);
  }

  /** The oldest first. A run that has ended, moved or spent a budget gets nothing, and its node is told to stop anyway. */
  answerAsks(): void {
    const { runs, limits } = this.parts;
    for (const ask of this.select('ask_id IS NOT NULL ORDER BY rowid')) {
      const run = runs.table.get(ask.run_id);
      if (run.ended_at !== null || run.node_id !== ask.node_id) continue;
      if (
        limits
          .binding(run)
          .map((budget) => limits.standingOf(budget))
          .every(({ spent, limit }) => spent < limit)
      )
        this.answer(run, ask);
    }
  }

  /** The config may have gained a shared budget, or lowered one, since they were given. */
  recallAllShared(): void {
    const { runs } = this.parts;
    for (const held of this.select('ask_id IS NULL'))
      if (this.sharedBy(runs.table.get(held.run_id)).length > 0) this.recall(held);
  }

  private answer(run: RunRow, { ask_id, size }: AllowanceRow): void {
    const { limits, runs } = this.parts;
    const rest = this.wholeRestOf(run);
    const shared = this.sharedBy(run);
    if (shared.length === 0) return this.grant(run, ask_id, rest, 0);

    const rooms = shared.map((budget) => {
      const { limit, spent } = limits.standingOf(budget);
      const holders = this.holdersUnder(budget);
      return { limit, holders, free: limit - spent - holders.reduce((sum, { unspent }) => sum + unspent, 0) };
    });
    const share = Math.min(shareOf(rooms, size), this.leftOfOwn(run) ?? Infinity);
    if (share > 0) return this.grant(run, ask_id, { usd: toUsd(share), lasts: false }, share);

    for (const held of rooms.filter(({ free }) => free <= 0).flatMap(({ holders }) => holders))
      this.recall(held);
    if (run.backoff !== STARVED) runs.lifecycle.change(run.id, { set: { backoff: STARVED } });
  }

  private grant(run: RunRow, askId: string | null, grant: Grant, share: number): void {
    const { posted, runs } = this.parts;
    const { id: runId, node_id: nodeId } = run;
    this.put(run, { unspent: share, size: share });
    posted.post({ nodeId, runId }, grantAllowance, `allowance/${askId}`, {
      ...grant,
      runId,
      askId: askId ?? '',
    });
    if (run.backoff === STARVED) runs.lifecycle.change(runId, { set: { backoff: null } });
  }

  private recall({ run_id: runId, node_id: nodeId }: AllowanceRow): void {
    const { store, posted } = this.parts;
    const { changes } = store
      .statement('UPDATE allowances SET recalled = 1 WHERE run_id = ? AND node_id = ? AND NOT recalled')
      .run(runId, nodeId);
    if (changes > 0) posted.post({ nodeId, runId }, recallAllowance, 'allowance/recall', { runId });
  }

  private sharedBy(run: RunRow): Budget[] {
    return this.parts.limits.binding(run).filter(({ span }) => span !== 'run');
  }

  private holdersUnder({ scope }: Budget): AllowanceRow[] {
    return scope.dimension === 'fleet'
      ? this.select('unspent > 0')
      : this.select('unspent > 0 AND project = ?', scope.key);
  }

  private leftOfOwn(run: RunRow): number | undefined {
    const { limits } = this.parts;
    const [own] = limits.ownOf(run).map((budget) => limits.standingOf(budget));
    return own && Math.max(0, own.limit - own.spent);
  }

  private wholeRestOf(run: RunRow): Grant {
    const left = this.leftOfOwn(run);
    return { usd: left === undefined ? null : toUsd(left), lasts: true };
  }

  private put({ id, node_id, project }: RunRow, values: Partial<AllowanceRow>): void {
    this.parts.store
      .statement('REPLACE INTO allowances VALUES (@id, @node_id, @project, @unspent, @size, @ask_id, 0)')
      .run({ id, node_id, project, unspent: 0, size: 0, ask_id: null, ...values });
  }

  private select(clause: string, ...values: unknown[]): AllowanceRow[] {
    return this.parts.store
      .statement<AllowanceRow>(`SELECT * FROM allowances WHERE ${clause}`)
      .all(...values);
  }
}
