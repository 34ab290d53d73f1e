import { budgetExceeded, budgetWarning } from '../../../protocol/events/index.js';
import { formatUsd } from '../../../protocol/format.js';
import { toUsd } from '../../../protocol/money.js';
import type { Hold } from '../../../protocol/temporal/index.js';
import {
  type Alerts,
  type Capability,
  type EventLog,
  EVERY_TEAM,
  type HookHandler,
  on,
  type Subject,
  type Teams,
} from '../../core/index.js';
import {
  type ApprovalInbox,
  type ApprovalRow,
  awaitedApprovals,
  type Brakes,
  onlyChecks,
  returnsTo,
  type Runs,
  type StoredRun,
} from '../../runs/index.js';
import type { Budget, Limits, Standing } from './limits.js';
import { raiseFor } from './shares.js';

const HOLD = 'budget';
const FLEET_ALERT = 'budget/fleet';
const SPENT_BY_FLEET = 'A budget of the whole fleet is spent.';
const WARNING_PART = 0.8;

/** The cause of the alert that `kill_on_cost` raises. */
export const COST_ALERT = 'kill_on_cost';

export interface EnforcementDeps {
  events: EventLog;
  alerts: Alerts;
  inbox: ApprovalInbox;
  runs: Runs;
  brakes: Brakes;
  limits: Limits;
  teams: Teams;
}

export function figuresOf({ key, name, limit, spent }: Standing): {
  budget: string;
  budgetKey: string;
  limitUsd: number;
  spentUsd: number;
} {
  return { budget: name, budgetKey: key, limitUsd: toUsd(limit), spentUsd: toUsd(spent) };
}

function dollars(microUsd: number): string {
  return formatUsd(toUsd(microUsd));
}

function describe({ name, limit }: Standing): string {
  return `${dollars(limit)}, ${name}, is spent.`;
}

/** Warns of a budget, and stops the runs of one that is spent. Call it inside a transaction. */
export class Enforcement implements Capability {
  readonly hookHandlers: HookHandler[];

  constructor(private readonly deps: EnforcementDeps) {
    const { limits, inbox } = deps;
    this.hookHandlers = [
      on(awaitedApprovals, (run) =>
        run.reason !== HOLD
          ? []
          : limits
              .binding(run)
              .filter((budget) => !this.isBeyondTeamOf(run, budget))
              .flatMap((budget) => limits.standingOf(budget).approvalId ?? [])
              .filter((id) => inbox.table.find(id)?.state === 'pending'),
      ),
    ];
  }

  /** After spending. Each threshold acts once for each limit and period. */
  review(budget: Budget): void {
    const { events, alerts, limits, runs } = this.deps;
    const standing = limits.standingOf(budget);
    const { limit, spent, action } = standing;

    if (spent >= limit && spent > 0 && standing.exceededAt !== limit) {
      limits.mark(standing, { exceededAt: limit, warnedAt: limit });
      events.record(budgetExceeded, this.subjectOf(budget), { ...figuresOf(standing), action });
      if (action !== 'ask') alerts.raise(COST_ALERT, this.alertOf(standing));
      for (const run of runs.table.live()) if (limits.binds(budget, run)) this.enforce(run.id);
    } else if (
      spent >= limit * WARNING_PART &&
      spent > 0 &&
      standing.warnedAt !== limit &&
      action !== 'alert' &&
      !this.isSetByParent(budget)
    ) {
      limits.mark(standing, { warnedAt: limit });
      events.record(budgetWarning, this.subjectOf(budget), figuresOf(standing));
    }
  }

  /** Holds, kills or frees a run, as its budgets stand. `isAsking` says that it wants another model call. */
  enforce(runId: string, isAsking: boolean = false): void {
    const { limits, runs, brakes } = this.deps;
    const run = runs.table.get(runId);
    if (run.endedAt !== null || onlyChecks(run)) return;

    const allSpent = limits
      .binding(run)
      .map((budget) => limits.standingOf(budget))
      .filter((standing) => standing.spent >= standing.limit);
    const delegated = allSpent.findLast((standing) => this.isSetByParent(standing));
    // Its last call may have been the one that finished the work.
    if (delegated && (isAsking || runs.table.liveChildrenOf(delegated.scope.key).length > 0))
      return runs.lifecycle.change(delegated.scope.key, {
        end: { state: 'failed', reason: HOLD, detail: describe(delegated) },
        signal: 'ended',
      });

    const spent = allSpent.filter((standing) => !this.isSetByParent(standing));
    const isHeld = runs.holds.find(runId, HOLD) !== null;
    const [first] = spent;
    if (!first) return runs.lifecycle.keepHold(runId, HOLD, null);
    // A check costs nothing, so work that is finished gets its verdict.
    if (run.state === 'verifying' && !isAsking && !isHeld) return;

    const killer = spent.find(({ action }) => action === 'kill');
    if (killer && (run.sessionId !== null || isAsking))
      return runs.lifecycle.change(runId, {
        end: { state: 'killed', reason: HOLD, detail: this.describeFor(run, killer) },
        signal: 'ended',
      });

    const hold = this.holdFor(killer ?? first, run);
    if (isHeld || run.state === 'queued') runs.lifecycle.keepHold(runId, HOLD, hold);
    else brakes.brake(run, HOLD, hold);
  }

  /** After a new day, a new config or a decision. */
  reviewAll(): void {
    const { alerts, inbox, limits, runs } = this.deps;
    const standings = this.allStandings();
    for (const approval of inbox.table.pendingOfKind('budget')) {
      const isNeeded = standings.some(
        ({ approvalId, spent, limit }) => approvalId === approval.id && spent >= limit,
      );
      if (!isNeeded) inbox.decide(approval, { state: 'withdrawn', by: null });
    }
    // A denial holds for the limit that it was given at.
    for (const standing of standings)
      if (standing.approvalId !== null && standing.spent < standing.limit)
        limits.mark(standing, { approvalId: null });
    if (!standings.some(({ action, spent, limit }) => action !== 'ask' && spent >= limit))
      alerts.clear(COST_ALERT);

    this.clearFleetAlertIfFree();
    for (const budget of limits.shared()) this.review(budget);
    for (const { id } of runs.table.live()) this.enforce(id);
  }

  onDecided({ id, state }: ApprovalRow): void {
    const { limits, runs } = this.deps;
    const standing =
      state === 'withdrawn' ? undefined : this.allStandings().find(({ approvalId }) => approvalId === id);
    if (!standing) return;

    if (state === 'approved') {
      const { span, scope, base, raised, offered } = standing;
      // A run's record shows its budget, so that is where its raise goes.
      if (span === 'run') runs.lifecycle.change(scope.key, { set: { budget: base + offered } });
      limits.mark(standing, { approvalId: null, raised: span === 'run' ? 0 : raised + offered });
    }
    this.clearFleetAlertIfFree();
    for (const run of runs.table.live()) if (limits.binds(standing, run)) this.enforce(run.id);
  }

  /** A person who tells a held run to go on is asked again, after a denial. */
  askAgainFor(run: StoredRun): void {
    const { limits, inbox, runs } = this.deps;
    if (runs.holds.find(run.id, HOLD) === null) return;
    for (const standing of limits.binding(run).map((budget) => limits.standingOf(budget))) {
      if (inbox.table.find(standing.approvalId ?? '')?.state === 'denied')
        limits.mark(standing, { approvalId: null });
    }
    this.enforce(run.id);
  }

  subjectOf({ scope: { dimension, key } }: Budget): Subject {
    const { table, lifecycle } = this.deps.runs;
    if (dimension === 'run') return lifecycle.subjectOf(table.get(key));
    return { project: { project: key }, team: { teams: [key] }, fleet: {} }[dimension];
  }

  /** Then the parent hears that it is spent, and no person is asked to raise it. */
  private isSetByParent({ span, scope }: Budget): boolean {
    return span === 'run' && returnsTo(this.deps.runs.table.get(scope.key)) !== undefined;
  }

  /** A team is not shown the fleet's figures or approvals, so it hears of the wait by an alert. */
  private isBeyondTeamOf({ project }: StoredRun, { scope }: Budget): boolean {
    return scope.dimension === 'fleet' && this.deps.teams.ofProject(project) !== undefined;
  }

  private describeFor(run: StoredRun, standing: Standing): string {
    return this.isBeyondTeamOf(run, standing) ? SPENT_BY_FLEET : describe(standing);
  }

  private clearFleetAlertIfFree(): void {
    const { limits, alerts } = this.deps;
    const isSpent = limits
      .countingFor(null)
      .map((budget) => limits.standingOf(budget))
      .some(({ action, spent, limit }) => action === 'ask' && spent >= limit);
    if (!isSpent) alerts.clear(FLEET_ALERT);
  }

  private allStandings(): Standing[] {
    const { limits, runs } = this.deps;
    return [...limits.shared(), ...runs.table.live().flatMap((run) => limits.ownOf(run))].map((budget) =>
      limits.standingOf(budget),
    );
  }

  private holdFor(standing: Standing, run: StoredRun): Hold {
    const state = run.sessionId === null && run.state === 'queued' ? null : 'waiting';
    const renewal = { run: '', day: ' The next day frees it too.', month: ' The next month frees it too.' }[
      standing.span
    ];
    if (standing.action === 'kill')
      return {
        state,
        reason: HOLD,
        detail: `${this.describeFor(run, standing)} The run starts on the next day.`,
      };

    const { id, state: decision, decidedBy } = this.approvalFor(standing, run);
    if (this.isBeyondTeamOf(run, standing)) {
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
        ? `\`approve ${id}\` raises it by ${dollars(standing.offered)}.`
        : `A raise was denied by ${decidedBy}; \`resume\` asks again.`;
    return { state, reason: HOLD, detail: `${describe(standing)} ${next}${renewal}` };
  }

  /** One for each budget, however many runs it holds. */
  private approvalFor(standing: Standing, { nodeId, project }: StoredRun): ApprovalRow {
    const { inbox, limits } = this.deps;
    const { name, span, limit, spent, approvalId } = standing;
    const open = inbox.table.find(approvalId ?? '');
    if (open && open.state !== 'withdrawn') return open;

    const offered = raiseFor(standing);
    const approval = inbox.table.add({
      kind: 'budget',
      nodeId,
      project,
      runId: span === 'run' ? standing.scope.key : null,
      fleetWide: standing.scope.dimension === 'fleet',
      subject: `Raise ${name} by ${dollars(offered)}, to ${dollars(limit + offered)}`,
      detail: `${dollars(spent)} is spent.${span === 'run' ? '' : ` The raise holds for this ${span} only.`}`,
    });
    limits.mark(standing, { approvalId: approval.id, offered });
    inbox.announce(approval);
    return approval;
  }

  private alertOf({ action, limit }: Standing): { message: string; hint: string } {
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
