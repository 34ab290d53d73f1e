import { allowanceAsked, allowanceReturned, sessionEnded } from '../../../protocol/events/index.js';
import { toUsd } from '../../../protocol/money.js';
import { type Grant, grantAllowance, recallAllowance } from '../../../protocol/requests/index.js';
import {
  type Alerts,
  type Capability,
  type HookHandler,
  type NewEvent,
  on,
  onEvent,
  type Projection,
  type Store,
} from '../../core/index.js';
import {
  type Fleet,
  nodeRemoved,
  nodeUpdated,
  type PostedRequests,
  type Sessions,
} from '../../nodes/index.js';
import { type RunRow, type Runs, runSignalled } from '../../runs/index.js';
import type { Charge } from '../ledger/ledger.js';
import type { Budget, Limits } from './limits.js';
import { type Room, shareOf } from './shares.js';

const MIGRATIONS = [
  // `unspent` is charged to the shared budgets until the node spends or returns it, also after its run has ended.
  `CREATE TABLE allowances (
     run_id TEXT NOT NULL REFERENCES runs (id), node_id TEXT NOT NULL, project TEXT NOT NULL, unspent INTEGER NOT NULL,
     size INTEGER NOT NULL, ask_id TEXT, granted_at INTEGER NOT NULL, recalled INTEGER NOT NULL, UNIQUE (run_id, node_id));
   CREATE INDEX open_allowance_asks ON allowances (ask_id) WHERE ask_id IS NOT NULL;`,
];

const STRANDED_ALERT = 'allowance/stranded';
const STARVED =
  'What is left of a shared budget is in the allowances of other runs. It goes on when they spend or return it.';

interface AllowanceRow {
  run_id: string;
  node_id: string;
  project: string;
  unspent: number;
  size: number;
  ask_id: string | null;
  /** By the supervisor's clock, or 0. */
  granted_at: number;
  recalled: number;
}

/** A shared budget during one pass over the asks, so that its holders are read once however many ask. */
interface OpenRoom extends Room {
  isSpent: boolean;
  scope: Budget['scope'];
  starves: boolean;
}

export interface AllowanceDeps {
  store: Store;
  alerts: Alerts;
  posted: PostedRequests;
  fleet: Fleet;
  sessions: Sessions;
  runs: Runs;
  limits: Limits;
}

/** A person who has stopped a turn in the harness may also begin the next one there. */
function isBraked({ state, reason }: RunRow): boolean {
  return state === 'paused' && reason !== 'interrupted';
}

/** What each run's node may spend without asking. All of it together never exceeds what is left of a budget. */
export class Allowances implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];

  /** `onChange` is called inside a transaction whenever an ask may have become answerable. */
  constructor(
    private readonly deps: AllowanceDeps,
    onChange: (runId: string | null) => void,
  ) {
    const { store, sessions, runs } = deps;
    store.migrate('allowances', MIGRATIONS);

    const drop = ({ runId = null, node }: NewEvent): void => {
      const { changes } = store
        .statement('DELETE FROM allowances WHERE run_id = ? AND node_id = ?')
        .run(runId, node?.id);
      if (changes > 0) onChange(null);
    };

    this.projections = [
      onEvent(allowanceReturned, drop),
      onEvent(sessionEnded, (event) => sessions.get(event.sessionId ?? '')?.parentId === null && drop(event)),
      onEvent(allowanceAsked, ({ runId, node }, { askId }) => {
        const run = runs.table.find(runId ?? '');
        if (!run || !node) return;
        const [earlier] = this.select('run_id = ? AND node_id = ?', run.id, node.id);
        this.put(
          { ...run, node_id: node.id },
          { size: earlier?.size ?? 0, granted_at: earlier?.granted_at ?? 0, ask_id: askId },
        );
        onChange(run.id);
      }),
    ];
    this.hookHandlers = [
      on(nodeRemoved, (nodeId) => {
        store.statement('DELETE FROM allowances WHERE node_id = ?').run(nodeId);
        onChange(null);
      }),
      on(nodeUpdated, () => onChange(null)),
      on(runSignalled, (run) => {
        if (!isBraked(run) && this.select('run_id = ? AND ask_id IS NOT NULL', run.id).length > 0)
          onChange(null);
      }),
    ];
  }

  /** For a new session. Under a shared budget it has nothing, and asks before its first call. */
  initialFor(run: RunRow): Grant {
    if (this.sharedBy(run).length > 0) return { usd: 0, lasts: false };
    // Recorded, so that it can be recalled.
    this.put(run, {});
    return this.wholeRestOf(run);
  }

  charge({ runId, nodeId, microUsd }: Charge): void {
    this.deps.store
      .statement(
        'UPDATE allowances SET unspent = max(0, unspent - ?) WHERE run_id = ? AND node_id = ? AND unspent > 0',
      )
      .run(microUsd, runId, nodeId);
  }

  /** What is spent on a grant comes after it, whatever the node's clock says. */
  grantedAt(runId: string, nodeId: string): number {
    return this.select('run_id = ? AND node_id = ?', runId, nodeId)[0]?.granted_at ?? 0;
  }

  /** The oldest first. A run that has ended, moved or spent a budget gets nothing, and its node is told to stop anyway. */
  answerAsks(): void {
    const { runs, limits } = this.deps;
    const rooms = new Map<string, OpenRoom>();
    const roomOf = (budget: Budget): OpenRoom => {
      const room = rooms.get(budget.key) ?? this.roomIn(budget);
      rooms.set(budget.key, room);
      return room;
    };

    for (const ask of this.select('ask_id IS NOT NULL ORDER BY rowid')) {
      const run = runs.table.get(ask.run_id);
      if (run.ended_at !== null || run.node_id !== ask.node_id || this.leftOfOwn(run) === 0) continue;
      // A plugin may prompt a session that a brake has interrupted. Its call waits here.
      if (isBraked(run)) continue;
      const shared = this.sharedBy(run).map(roomOf);
      if (shared.some(({ isSpent }) => isSpent)) continue;

      const granted = this.answer(run, ask, shared);
      for (const budget of [...limits.ofLineage(run), ...limits.countingFor(run.project)]) {
        const room = rooms.get(budget.key);
        if (room) room.free -= granted;
      }
    }
    this.reclaim(
      [...rooms.values()].filter(({ starves }) => starves).flatMap(({ scope }) => this.holdersUnder(scope)),
    );
  }

  /** The config may have gained a shared budget, or lowered one, since they were given. */
  recallAllShared(): void {
    const { runs } = this.deps;
    for (const held of this.select('ask_id IS NULL'))
      if (this.sharedBy(runs.table.get(held.run_id)).length > 0) this.recall(held);
  }

  /** Until now it may have had all that is left of its budget, which it shares from here on. */
  recallFromParentOf({ parent_id }: RunRow): void {
    if (parent_id === null) return;
    for (const held of this.select('run_id = ? AND ask_id IS NULL AND size = 0', parent_id))
      this.recall(held);
  }

  private roomIn(budget: Budget): OpenRoom {
    const { limit, spent, scope } = this.deps.limits.standingOf(budget);
    const held = this.holdersUnder(scope).reduce((sum, { unspent }) => sum + unspent, 0);
    return { limit, scope, free: limit - spent - held, isSpent: spent >= limit, starves: false };
  }

  /** Gives what it has taken from the shared budgets. */
  private answer(run: RunRow, { ask_id, size }: AllowanceRow, rooms: OpenRoom[]): number {
    if (rooms.length === 0) {
      this.grant(run, ask_id, this.wholeRestOf(run), 0);
      return 0;
    }

    const share = Math.min(shareOf(rooms, size), this.leftOfOwn(run) ?? Infinity);
    if (share > 0) {
      this.grant(run, ask_id, { usd: toUsd(share), lasts: false }, share);
      return share;
    }

    for (const room of rooms) room.starves ||= room.free <= 0;
    if (run.backoff !== STARVED) this.deps.runs.lifecycle.change(run.id, { set: { backoff: STARVED } });
    return 0;
  }

  /** Takes back what others wait for. From a node that is offline, only a person can. */
  private reclaim(holders: AllowanceRow[]): void {
    const { alerts, fleet } = this.deps;
    for (const held of holders) this.recall(held);

    const offline = [...new Set(holders.map(({ node_id }) => node_id))]
      .flatMap((id) => fleet.nodes.get(id) ?? [])
      .filter(({ status }) => status === 'offline');
    if (offline.length === 0) return alerts.clear(STRANDED_ALERT);
    alerts.raise(STRANDED_ALERT, {
      message: `Runs wait for a part of a budget that is held by offline nodes: ${offline.map(({ name }) => name).join(', ')}.`,
      hint: 'Bring them back, or free it with `halctl node remove NAME --force`.',
    });
  }

  private grant(run: RunRow, askId: string | null, grant: Grant, share: number): void {
    const { posted, runs } = this.deps;
    const { id: runId, node_id: nodeId } = run;
    this.put(run, { unspent: share, size: share, granted_at: Date.now() });
    posted.post({ nodeId, runId }, grantAllowance, `allowance/${askId}`, {
      ...grant,
      runId,
      askId: askId ?? '',
    });
    if (run.backoff === STARVED) runs.lifecycle.change(runId, { set: { backoff: null } });
  }

  private recall({ run_id: runId, node_id: nodeId, recalled }: AllowanceRow): void {
    if (recalled) return;
    const { store, posted } = this.deps;
    const { changes } = store
      .statement('UPDATE allowances SET recalled = 1 WHERE run_id = ? AND node_id = ? AND NOT recalled')
      .run(runId, nodeId);
    if (changes > 0) posted.post({ nodeId, runId }, recallAllowance, 'allowance/recall', { runId });
  }

  /** A run's own budget is a shared one while it has live children. */
  private sharedBy(run: RunRow): Budget[] {
    const { limits, runs } = this.deps;
    return limits
      .binding(run)
      .filter(({ span, scope }) => span !== 'run' || runs.table.liveChildrenOf(scope.key).length > 0);
  }

  private holdersUnder(scope: Budget['scope']): AllowanceRow[] {
    if (scope.dimension === 'run')
      return this.deps.runs.table
        .familyOf(scope.key)
        .flatMap((id) => this.select('unspent > 0 AND run_id = ?', id));
    return scope.dimension === 'project'
      ? this.select('unspent > 0 AND project = ?', scope.key)
      : this.select('unspent > 0').filter(({ project }) => this.deps.limits.covers(scope, project));
  }

  private leftOfOwn(run: RunRow): number | undefined {
    const { limits } = this.deps;
    const [own] = limits.ownOf(run).map((budget) => limits.standingOf(budget));
    return own && Math.max(0, own.limit - own.spent);
  }

  private wholeRestOf(run: RunRow): Grant {
    const left = this.leftOfOwn(run);
    return { usd: left === undefined ? null : toUsd(left), lasts: true };
  }

  private put({ id, node_id, project }: RunRow, values: Partial<AllowanceRow>): void {
    this.deps.store
      .statement(
        'REPLACE INTO allowances VALUES (@id, @node_id, @project, @unspent, @size, @ask_id, @granted_at, 0)',
      )
      .run({ id, node_id, project, unspent: 0, size: 0, ask_id: null, granted_at: 0, ...values });
  }

  private select(clause: string, ...values: unknown[]): AllowanceRow[] {
    return this.deps.store.statement<AllowanceRow>(`SELECT * FROM allowances WHERE ${clause}`).all(...values);
  }
}
