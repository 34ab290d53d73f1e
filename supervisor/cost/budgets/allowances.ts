import { sql } from 'kysely';
import { allowanceAsked, allowanceReturned, sessionEnded } from '../../../protocol/events/index.js';
import { toUsd } from '../../../protocol/money.js';
import { type Grant, grantAllowance, recallAllowance } from '../../../protocol/requests/index.js';
import {
  type Capability,
  column,
  type Finder,
  type NewEvent,
  on,
  onEvent,
  type RowOf,
  type Table,
} from '../../core/index.js';
import { nodeRemoved, nodeUpdated } from '../../nodes/index.js';
import { runUpdated, type StoredRun } from '../../runs/index.js';
import type { Charge } from '../ledger/ledger.js';
import type { Budget, BudgetDeps } from './limits.js';
import { type Headroom, shareOf } from './shares.js';

const MIGRATIONS = [
  // `unspent` is charged to the shared budgets until the node spends or returns it, also after its run has ended.
  `CREATE TABLE allowances (
     run_id TEXT NOT NULL REFERENCES runs (id), node_id TEXT NOT NULL, project TEXT NOT NULL, unspent INTEGER NOT NULL,
     size INTEGER NOT NULL, ask_id TEXT, granted_at INTEGER NOT NULL, recalled INTEGER NOT NULL, UNIQUE (run_id, node_id));
   CREATE INDEX open_allowance_asks ON allowances (ask_id) WHERE ask_id IS NOT NULL;`,
];

const STRANDED_ALERT = 'allowance/stranded';
const WAITS_FOR_SHARE =
  'What is left of a shared budget is in the allowances of other runs. It goes on when they spend or return it.';

const COLUMNS = {
  runId: column.text,
  nodeId: column.text,
  project: column.text,
  unspent: column.number,
  size: column.number,
  askId: column.textOrNull,
  /** By the supervisor's clock, or 0. */
  grantedAt: column.number,
  recalled: column.flag,
};
type AllowanceRow = RowOf<typeof COLUMNS>;

/** A shared budget during one pass over the asks, so that its allowances are summed only once. */
interface SharedHeadroom extends Headroom {
  isSpent: boolean;
  scope: Budget['scope'];
  hasWaiters: boolean;
}

/** A person who has stopped a turn in the harness may also begin the next one there. */
function isBraked({ state, reason }: StoredRun): boolean {
  return state === 'paused' && reason !== 'interrupted';
}

/** What each run's node may spend without asking. All of it together never exceeds what is left of a budget. */
export class Allowances implements Capability {
  readonly projections = [
    onEvent(allowanceReturned, (event) => this.drop(event)),
    onEvent(
      sessionEnded,
      (event) => this.deps.sessions.get(event.sessionId ?? '')?.parentId === null && this.drop(event),
    ),
    onEvent(allowanceAsked, ({ runId, node }, { askId }) => {
      const run = this.deps.runs.table.find(runId ?? '');
      if (!run || !node) return;
      const earlier = this.find(run.id, node.id);
      this.put(
        { ...run, nodeId: node.id },
        { size: earlier?.size ?? 0, grantedAt: earlier?.grantedAt ?? 0, askId },
      );
      this.onChange(run.id);
    }),
  ];
  readonly hookHandlers = [
    on(nodeRemoved, (nodeId) => {
      this.table.delete({ nodeId });
      this.onChange(null);
    }),
    on(nodeUpdated, () => this.onChange(null)),
    on(runUpdated, (run) => {
      if (!isBraked(run) && this.table.all({ runId: run.id }).some(({ askId }) => askId !== null))
        this.onChange(null);
    }),
  ];
  private readonly table: Table<'allowances', typeof COLUMNS>;
  private readonly find: Finder<AllowanceRow>;

  /** `onChange` is called inside a transaction whenever an ask may have become answerable. */
  constructor(
    private readonly deps: BudgetDeps,
    private readonly onChange: (runId: string | null) => void,
  ) {
    this.table = deps.store.migrate('allowances', MIGRATIONS).table('allowances', COLUMNS);
    this.find = this.table.finder('runId', 'nodeId');
  }

  /** For a new session. Under a shared budget it has nothing, and asks before its first call. */
  initialFor(run: StoredRun): Grant {
    if (this.sharedBudgetsOf(run).length > 0) return { usd: 0, lasts: false };
    // Recorded, so that it can be recalled.
    this.put(run, {});
    return this.grantOfAllRemaining(run);
  }

  charge({ runId, nodeId, microUsd }: Charge): void {
    this.deps.store
      .statement(
        'UPDATE allowances SET unspent = max(0, unspent - ?) WHERE run_id = ? AND node_id = ? AND unspent > 0',
      )
      .run(microUsd, runId, nodeId);
  }

  /** Usage under a grant cannot be older than the grant, whatever the node's clock says. */
  grantedAt(runId: string, nodeId: string): number {
    return this.find(runId, nodeId)?.grantedAt ?? 0;
  }

  /** The oldest first. A run that has ended, moved or spent a budget gets nothing, and its node is told to stop anyway. */
  answerAsks(): void {
    const { runs, limits } = this.deps;
    const headrooms = new Map<string, SharedHeadroom>();
    const headroomOf = (budget: Budget): SharedHeadroom => {
      const headroom = headrooms.get(budget.key) ?? this.readHeadroom(budget);
      headrooms.set(budget.key, headroom);
      return headroom;
    };

    for (const ask of this.where('askId', 'is not', null)) {
      const run = runs.table.get(ask.runId);
      if (run.endedAt !== null || run.nodeId !== ask.nodeId || this.ownRemaining(run) === 0) continue;
      // A plugin may prompt a session that a brake has interrupted. Its call waits here.
      if (isBraked(run)) continue;
      const shared = this.sharedBudgetsOf(run).map(headroomOf);
      if (shared.some(({ isSpent }) => isSpent)) continue;

      const granted = this.answer(run, ask, shared);
      for (const budget of [...limits.ofLineage(run), ...limits.countingFor(run.project)]) {
        const headroom = headrooms.get(budget.key);
        if (headroom) headroom.free -= granted;
      }
    }
    this.reclaim(
      [...headrooms.values()]
        .filter(({ hasWaiters }) => hasWaiters)
        .flatMap(({ scope }) => this.holdersUnder(scope)),
    );
  }

  /** The config may have gained a shared budget, or lowered one, since they were given. */
  recallAllShared(): void {
    const { runs } = this.deps;
    for (const held of this.table.all({ askId: null }))
      if (this.sharedBudgetsOf(runs.table.get(held.runId)).length > 0) this.recall(held);
  }

  /** The parent may hold all that is left of its budget, which it now shares with this child. */
  recallFromParentOf({ parentId }: StoredRun): void {
    if (parentId === null) return;
    for (const held of this.table.all({ runId: parentId, askId: null, size: 0 })) this.recall(held);
  }

  private drop({ runId, node }: NewEvent): void {
    if (this.table.delete({ runId: runId ?? '', nodeId: node?.id }) > 0) this.onChange(null);
  }

  private readHeadroom(budget: Budget): SharedHeadroom {
    const { limit, spent, scope } = this.deps.limits.statusOf(budget);
    const held = this.holdersUnder(scope).reduce((sum, { unspent }) => sum + unspent, 0);
    return { limit, scope, free: limit - spent - held, isSpent: spent >= limit, hasWaiters: false };
  }

  /** Gives what it has taken from the shared budgets. */
  private answer(run: StoredRun, { askId, size }: AllowanceRow, headrooms: SharedHeadroom[]): number {
    if (headrooms.length === 0) {
      this.grant(run, askId, this.grantOfAllRemaining(run), 0);
      return 0;
    }

    const share = Math.min(shareOf(headrooms, size), this.ownRemaining(run) ?? Infinity);
    if (share > 0) {
      this.grant(run, askId, { usd: toUsd(share), lasts: false }, share);
      return share;
    }

    for (const headroom of headrooms) headroom.hasWaiters ||= headroom.free <= 0;
    if (run.backoff !== WAITS_FOR_SHARE)
      this.deps.runs.lifecycle.change(run.id, { set: { backoff: WAITS_FOR_SHARE } });
    return 0;
  }

  /** Recalls allowances that other runs wait for. An offline node cannot return one, so that raises an alert. */
  private reclaim(holders: AllowanceRow[]): void {
    const { alerts, nodes } = this.deps;
    for (const held of holders) this.recall(held);

    const offline = [...new Set(holders.map(({ nodeId }) => nodeId))]
      .flatMap((id) => nodes.get(id) ?? [])
      .filter(({ status }) => status === 'offline');
    if (offline.length === 0) return alerts.clear(STRANDED_ALERT);
    alerts.raise(STRANDED_ALERT, {
      message: `Runs wait for a part of a budget that is held by offline nodes: ${offline.map(({ name }) => name).join(', ')}.`,
      hint: 'Bring them back, or free it with `halctl node remove NAME --force`.',
    });
  }

  private grant(run: StoredRun, askId: string | null, grant: Grant, share: number): void {
    const { posted, runs } = this.deps;
    const { id: runId, nodeId } = run;
    this.put(run, { unspent: share, size: share, grantedAt: Date.now() });
    posted.post({ nodeId, runId }, grantAllowance, `allowance/${askId}`, {
      ...grant,
      runId,
      askId: askId ?? '',
    });
    if (run.backoff === WAITS_FOR_SHARE) runs.lifecycle.change(runId, { set: { backoff: null } });
  }

  private recall({ runId, nodeId, recalled }: AllowanceRow): void {
    if (recalled) return;
    const { posted } = this.deps;
    if (this.table.update({ runId, nodeId, recalled: false }, { recalled: true }) > 0)
      posted.post({ nodeId, runId }, recallAllowance, 'allowance/recall', { runId });
  }

  /** A run's own budget is a shared one while it has live children. */
  private sharedBudgetsOf(run: StoredRun): Budget[] {
    const { limits, runs } = this.deps;
    return limits
      .binding(run)
      .filter(({ span, scope }) => span !== 'run' || runs.table.liveChildrenOf(scope.key).length > 0);
  }

  private holdersUnder(scope: Budget['scope']): AllowanceRow[] {
    if (scope.dimension === 'run')
      return this.deps.runs.table
        .familyOf(scope.key)
        .flatMap((id) => this.table.all({ runId: id }).filter(({ unspent }) => unspent > 0));
    return this.where('unspent', '>', 0).filter(({ project }) =>
      scope.dimension === 'project' ? project === scope.key : this.deps.limits.covers(scope, project),
    );
  }

  private ownRemaining(run: StoredRun): number | undefined {
    const { limits } = this.deps;
    const [own] = limits.ownOf(run).map((budget) => limits.statusOf(budget));
    return own && Math.max(0, own.limit - own.spent);
  }

  private grantOfAllRemaining(run: StoredRun): Grant {
    const left = this.ownRemaining(run);
    return { usd: left === undefined ? null : toUsd(left), lasts: true };
  }

  private put({ id: runId, nodeId, project }: StoredRun, values: Partial<AllowanceRow>): void {
    // A new row, as the oldest ask is answered first.
    this.table.delete({ runId, nodeId });
    this.table.insert({
      runId,
      nodeId,
      project,
      unspent: 0,
      size: 0,
      grantedAt: 0,
      recalled: false,
      ...values,
    });
  }

  private where(name: 'askId' | 'unspent', test: 'is not' | '>', value: null | 0): AllowanceRow[] {
    const rows = this.table.db.selectFrom('allowances').selectAll().where(name, test, value);
    return this.deps.store.queries.all(rows.orderBy(sql`+rowid`));
  }
}
