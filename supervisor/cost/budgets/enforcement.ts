import { budgetExceeded, budgetWarning } from '../../../protocol/events/index.js';
import { formatUsd } from '../../../protocol/format.js';
import { toUsd } from '../../../protocol/money.js';
import type { Hold } from '../../../protocol/temporal/index.js';
import { type Capability, EVERY_TEAM, on, type Subject } from '../../core/index.js';
import {
  type ApprovalRow,
  awaitedApprovals,
  onlyChecks,
  returnsTo,
  type StoredRun,
} from '../../runs/index.js';
import type { Budget, BudgetDeps, BudgetStatus } from './limits.js';
import { raiseFor } from './shares.js';

const HOLD = 'budget';
const FLEET_ALERT = 'budget/fleet';
const SPENT_BY_FLEET = 'A budget of the whole fleet is spent.';
const WARNING_PART = 0.8;

/** The cause of the alert that `kill_on_cost` raises. */
export const COST_ALERT = 'kill_on_cost';

function dollars(microUsd: number): string {
  return formatUsd(toUsd(microUsd));
}

function describe({ name, limit }: BudgetStatus): string {
  return `${dollars(limit)}, ${name}, is spent.`;
}

/** Warns of a budget, and stops the runs of one that is spent. Call it inside a transaction. */
export class Enforcement implements Capability {
  readonly hookHandlers = [
    on(awaitedApprovals, (run) =>
      run.reason !== HOLD
        ? []
        : this.deps.limits
            .binding(run)
            .filter((budget) => !this.isBeyondTeamOf(run, budget))
            .flatMap((budget) => this.deps.limits.statusOf(budget).approvalId ?? [])
            .filter((id) => this.deps.inbox.table.find(id)?.state === 'pending'),
    ),
  ];

  constructor(private readonly deps: BudgetDeps) {}

  /** After spending. Each threshold acts once for each limit and period. */
  review(budget: Budget): void {
    const { events, alerts, limits, runs } = this.deps;
    const status = limits.statusOf(budget);
    const { limit, spent, action } = status;

    if (spent >= limit && spent > 0 && status.exceededAt !== limit) {
      limits.update(status, { exceededAt: limit, warnedAt: limit });
      events.record(budgetExceeded, this.subjectOf(budget), { ...limits.figuresOf(status), action });
      if (action !== 'ask') alerts.raise(COST_ALERT, this.alertOf(status));
      for (const run of runs.table.live()) if (limits.binds(budget, run)) this.enforce(run.id);
    } else if (spent < limit && status.exceededAt === limit) {
      // An exact figure has replaced a higher estimate.
      limits.update(status, { exceededAt: null });
      this.reviewAll();
    } else if (
      spent >= limit * WARNING_PART &&
      spent > 0 &&
      status.warnedAt !== limit &&
      action !== 'alert' &&
      !this.isSetByParent(budget)
    ) {
      limits.update(status, { warnedAt: limit });
      events.record(budgetWarning, this.subjectOf(budget), limits.figuresOf(status));
    }
  }

  /** Holds, kills or frees a run, as its budgets stand. `isAsking` says that it wants another model call. */
  enforce(runId: string, isAsking: boolean = false): void {
    const { limits, runs, brakes } = this.deps;
    const run = runs.table.get(runId);
    if (run.endedAt !== null || onlyChecks(run)) return;

    const allSpent = limits
      .binding(run)
      .map((budget) => limits.statusOf(budget))
      .filter((status) => status.spent >= status.limit);
    const delegated = allSpent.findLast((status) => this.isSetByParent(status));
    // Its last call may have been the one that finished the work.
    if (delegated && (isAsking || runs.table.liveChildrenOf(delegated.scope.key).length > 0))
      return runs.lifecycle.change(delegated.scope.key, {
        end: { state: 'failed', reason: HOLD, detail: describe(delegated) },
        signal: 'ended',
      });

    const spent = allSpent.filter((status) => !this.isSetByParent(status));
    const isHeld = runs.holds.find(runId, HOLD) !== null;
    const [first] = spent;
    if (!first) return runs.lifecycle.keepHold(runId, HOLD, null);
    // A check costs nothing, so work that is finished gets its verdict.
    if (run.state === 'verifying' && !isAsking && !isHeld) return;

    const killingBudget = spent.find(({ action }) => action === 'kill');
    if (killingBudget && (run.sessionId !== null || isAsking))
      return runs.lifecycle.change(runId, {
        end: { state: 'killed', reason: HOLD, detail: this.describeFor(run, killingBudget) },
        signal: 'ended',
      });

    const hold = this.holdFor(killingBudget ?? first, run);
    if (isHeld || run.state === 'queued') runs.lifecycle.keepHold(runId, HOLD, hold);
    else brakes.brake(run, HOLD, hold);
  }

  /** After a new day, a new config or a decision. */
  reviewAll(): void {
    const { alerts, inbox, limits, runs } = this.deps;
    const statuses = this.allStatuses();
    for (const approval of inbox.table.pendingOfKind('budget')) {
      const isNeeded = statuses.some(
        ({ approvalId, spent, limit }) => approvalId === approval.id && spent >= limit,
      );
      if (!isNeeded) inbox.decide(approval, { state: 'withdrawn', by: null });
    }
    // A denial holds for the limit that it was given at.
    for (const status of statuses)
      if (status.approvalId !== null && status.spent < status.limit)
        limits.update(status, { approvalId: null });
    if (!statuses.some(({ action, spent, limit }) => action !== 'ask' && spent >= limit))
      alerts.clear(COST_ALERT);

    this.clearFleetAlertIfFree();
    for (const budget of limits.shared()) this.review(budget);
    for (const { id } of runs.table.live()) this.enforce(id);
  }

  onDecided({ id, state }: ApprovalRow): void {
    const { limits, runs } = this.deps;
    const status =
      state === 'withdrawn' ? undefined : this.allStatuses().find(({ approvalId }) => approvalId === id);
    if (!status) return;

    if (state === 'approved') {
      const { span, scope, base, raised, offered } = status;
      // A run's record shows its budget, so that is where its raise goes.
      if (span === 'run') runs.lifecycle.change(scope.key, { set: { budget: base + offered } });
      limits.update(status, { approvalId: null, raised: span === 'run' ? 0 : raised + offered });
    }
    this.clearFleetAlertIfFree();
    for (const run of runs.table.live()) if (limits.binds(status, run)) this.enforce(run.id);
  }

  /** A person who tells a held run to go on is asked again, after a denial. */
  askAgainFor(run: StoredRun): void {
    const { limits, inbox, runs } = this.deps;
    if (runs.holds.find(run.id, HOLD) === null) return;
    for (const status of limits.binding(run).map((budget) => limits.statusOf(budget))) {
      if (inbox.table.find(status.approvalId ?? '')?.state === 'denied')
        limits.update(status, { approvalId: null });
    }
    this.enforce(run.id);
  }

  subjectOf({ scope: { dimension, key } }: Budget): Subject {
    const { table, lifecycle } = this.deps.runs;
    if (dimension === 'run') return lifecycle.subjectOf(table.get(key));
    return { project: { project: key }, team: { teams: [key] }, fleet: {} }[dimension];
  }

  /** When a delegate's budget is spent, its parent is told, and no person is asked to raise it. */
  private isSetByParent({ span, scope }: Budget): boolean {
    return span === 'run' && returnsTo(this.deps.runs.table.get(scope.key)) !== undefined;
  }

  /** A team is not shown the fleet's figures or approvals, so it hears of the wait by an alert. */
  private isBeyondTeamOf({ project }: StoredRun, { scope }: Budget): boolean {
    return scope.dimension === 'fleet' && this.deps.teams.ofProject(project) !== undefined;
  }

  private describeFor(run: StoredRun, status: BudgetStatus): string {
    return this.isBeyondTeamOf(run, status) ? SPENT_BY_FLEET : describe(status);
  }

  private clearFleetAlertIfFree(): void {
    const { limits, alerts } = this.deps;
    const isSpent = limits
      .countingFor(null)
      .map((budget) => limits.statusOf(budget))
      .some(({ action, spent, limit }) => action === 'ask' && spent >= limit);
    if (!isSpent) alerts.clear(FLEET_ALERT);
  }

  private allStatuses(): BudgetStatus[] {
    const { limits, runs } = this.deps;
    return [...limits.shared(), ...runs.table.live().flatMap((run) => limits.ownOf(run))].map((budget) =>
      limits.statusOf(budget),
    );
  }

  private holdFor(status: BudgetStatus, run: StoredRun): Hold {
    const state = run.sessionId === null && run.state === 'queued' ? null : 'waiting';
    const renewal = { run: '', day: ' The next day frees it too.', month: ' The next month frees it too.' }[
      status.span
    ];
    if (status.action === 'kill')
      return {
        state,
        reason: HOLD,
        detail: `${this.describeFor(run, status)} The run starts on the next day.`,
      };

    const { id, state: decision, decidedBy } = this.approvalFor(status, run);
    if (this.isBeyondTeamOf(run, status)) {
      const hint = "The fleet's admins are asked to raise it.";
      this.deps.alerts.raise(
        FLEET_ALERT,
        { message: `${SPENT_BY_FLEET} Runs wait.`, hint },
        { teams: EVERY_TEAM },
      );
      return { state, reason: HOLD, detail: `${SPENT_BY_FLEET} ${hint}${renewal}` };
    }

    const next =
      decision === 'pending'
        ? `\`approve ${id}\` raises it by ${dollars(status.offered)}.`
        : `A raise was denied by ${decidedBy}; \`resume\` asks again.`;
    return { state, reason: HOLD, detail: `${describe(status)} ${next}${renewal}` };
  }

  /** One for each budget, however many runs it holds. */
  private approvalFor(status: BudgetStatus, { nodeId, project }: StoredRun): ApprovalRow {
    const { inbox, limits } = this.deps;
    const { name, span, limit, spent, approvalId } = status;
    const open = inbox.table.find(approvalId ?? '');
    if (open && open.state !== 'withdrawn') return open;

    const offered = raiseFor(status);
    const approval = inbox.table.add({
      kind: 'budget',
      nodeId,
      project,
      runId: span === 'run' ? status.scope.key : null,
      fleetWide: status.scope.dimension === 'fleet',
      subject: `Raise ${name} by ${dollars(offered)}, to ${dollars(limit + offered)}`,
      detail: `${formatUsd(toUsd(spent), limits.figuresOf(status).approximateUsd > 0)} is spent.${span === 'run' ? '' : ` The raise holds for this ${span} only.`}`,
    });
    limits.update(status, { approvalId: approval.id, offered });
    inbox.announce(approval);
    return approval;
  }

  private alertOf({ action, limit }: BudgetStatus): { message: string; hint: string } {
    const passed = `Today's spend has passed ${dollars(limit)}, the limit of kill_on_cost`;
    return action === 'kill'
      ? {
          message: `${passed}, so runs of projects that are not critical are killed.`,
          hint: 'New ones wait for the next day.',
        }
      : {
          message: `${passed}. That is off, so nothing is stopped.`,
          hint: '`halctl cost --by run` shows who spends, and `halctl kill` ends a run.',
        };
  }
}
