import { DEFAULT_INTERVENTION } from '../../../protocol/config/intervention.js';
import type { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import type { BudgetSpend } from '../../../protocol/events/index.js';
import { toMicro, toUsd } from '../../../protocol/money.js';
import { type Actor, column, maySee, type RowOf, type Table } from '../../core/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import { monthOf, type Period, today } from '../ledger/calendar.js';
import type { SpendPart } from '../ledger/sums.js';
import { type Totals, WHOLE_FLEET } from '../ledger/totals.js';

const MIGRATIONS = [
  `CREATE TABLE budget_periods (
     key TEXT NOT NULL, first_day TEXT NOT NULL, raised INTEGER NOT NULL, warned_at INTEGER, exceeded_at INTEGER,
     forecast_at INTEGER, approval_id TEXT UNIQUE, offered INTEGER NOT NULL, PRIMARY KEY (key, first_day));`,
];

const ALL_TIME: Period = { from: '0000-00-00', to: '9999-99-99' };

export type BudgetDeps = RunServices & { limits: Limits };

export interface Budget {
  key: string;
  /** As in "… of the fleet's daily budget". */
  name: string;
  scope: { dimension: 'fleet' | 'team' | 'project' | 'run'; key: string };
  span: 'run' | 'day' | 'month';
  /** In micro-dollars, like every amount here, and before any raise. */
  base: number;
  action: 'ask' | 'kill' | 'alert';
}

const COLUMNS = {
  key: column.text,
  firstDay: column.text,
  raised: column.number,
  /** These three are not times: each is the limit at which that event was last logged. */
  warnedAt: column.numberOrNull,
  exceededAt: column.numberOrNull,
  forecastAt: column.numberOrNull,
  approvalId: column.textOrNull,
  /** The raise that this approval grants. */
  offered: column.number,
};

/** What has happened to a budget in one period. */
type PeriodState = Omit<RowOf<typeof COLUMNS>, 'key' | 'firstDay'>;

export interface BudgetStatus extends Budget, PeriodState {
  period: Period;
  limit: number;
  spent: number;
}

const NEW_PERIOD: PeriodState = {
  raised: 0,
  warnedAt: null,
  exceededAt: null,
  forecastAt: null,
  approvalId: null,
  offered: 0,
};

function periodicBudgets(
  scope: Budget['scope'],
  owner: string,
  limits: { daily_usd?: number | null; monthly_usd?: number | null } = {},
): Budget[] {
  const spans = [
    ['day', 'daily', limits.daily_usd],
    ['month', 'monthly', limits.monthly_usd],
  ] as const;
  return spans.flatMap(([span, word, usd]) => {
    if (typeof usd !== 'number') return [];
    const key = [scope.dimension, scope.key, span].filter(Boolean).join('/');
    return { key, name: `${owner} ${word} budget`, scope, span, base: toMicro(usd), action: 'ask' };
  });
}

function sharedBudgetsOf({ budget, teams, projects, auto_intervention }: SupervisorConfig): Budget[] {
  const fleet = { dimension: 'fleet', key: WHOLE_FLEET } as const;
  const { enabled, daily_limit_usd } = {
    ...DEFAULT_INTERVENTION.kill_on_cost,
    ...auto_intervention.kill_on_cost,
  };
  return [
    ...periodicBudgets(fleet, "the fleet's", budget),
    ...Object.entries(teams).flatMap(([key, own]) =>
      periodicBudgets({ dimension: 'team', key }, `the team ${key}'s`, own.budget),
    ),
    ...Object.entries(projects).flatMap(([key, own]) =>
      periodicBudgets({ dimension: 'project', key }, `${key}'s`, own.budget),
    ),
    {
      // Switching it on is a new budget, so that `budget.exceeded` is logged again.
      key: `kill_on_cost/${enabled ? 'on' : 'off'}`,
      name: `the daily limit of kill_on_cost${enabled ? '' : ', which only alerts'}`,
      scope: fleet,
      span: 'day',
      base: toMicro(daily_limit_usd),
      action: enabled ? 'kill' : 'alert',
    },
  ];
}

/** Which budgets there are, and each one's limit and spend in its present period. */
export class Limits {
  /** Those of projects, of teams and of the fleet. */
  readonly shared: () => Budget[];
  private readonly table: Table<'budgetPeriods', typeof COLUMNS>;

  constructor(private readonly deps: RunServices & { totals: Totals }) {
    const { store, settings } = deps;
    this.table = store.migrate('budgets', MIGRATIONS).table('budgetPeriods', COLUMNS);
    this.shared = settings.derive(sharedBudgetsOf);
  }

  isCritical(project: string): boolean {
    const { projects } = this.deps.settings.config;
    return Object.hasOwn(projects, project) && projects[project]?.critical === true;
  }

  /** Those that a project's spend counts towards. */
  countingFor(project: string | null): Budget[] {
    return this.shared().filter(({ scope }) => this.covers(scope, project));
  }

  /** Whether a shared budget applies to a project. */
  covers({ dimension, key }: Budget['scope'], project: string | null): boolean {
    if (dimension === 'fleet') return true;
    return key === (dimension === 'team' ? this.deps.teams.ofProject(project)?.name : project);
  }

  seenBy(actor: Actor): Budget[] {
    return this.shared().filter(({ scope: { dimension, key } }) =>
      dimension === 'project'
        ? maySee(actor, key)
        : !actor.team || (dimension === 'team' && key === actor.team.name),
    );
  }

  binds({ scope, action }: Budget, run: StoredRun): boolean {
    if (action === 'alert' || (action === 'kill' && this.isCritical(run.project))) return false;
    return scope.dimension === 'run'
      ? this.deps.runs.table.lineageOf(run).some(({ id }) => id === scope.key)
      : this.covers(scope, run.project);
  }

  /** Those that can stop a run, its own first. */
  binding(run: StoredRun): Budget[] {
    return [...this.ofLineage(run), ...this.shared().filter((budget) => this.binds(budget, run))];
  }

  /** Its own, and those of the runs above it. */
  ofLineage(run: StoredRun): Budget[] {
    return this.deps.runs.table.lineageOf(run).flatMap((owner) => this.ownOf(owner));
  }

  ownOf({ id, budget: base }: StoredRun): Budget[] {
    if (base === null) return [];
    const scope = { dimension: 'run', key: id } as const;
    return [{ key: `run/${id}`, name: `the budget of run ${id}`, scope, span: 'run', base, action: 'ask' }];
  }

  statusOf(budget: Budget): BudgetStatus {
    const { key, scope, span, base } = budget;
    const day = today();
    const period = span === 'run' ? ALL_TIME : span === 'day' ? { from: day, to: day } : monthOf(day);
    const state = this.table.find({ key, firstDay: period.from }) ?? NEW_PERIOD;
    return { ...budget, ...state, period, limit: base + state.raised, spent: this.spentUnder(scope, period) };
  }

  /** The figures that events and reports show. */
  figuresOf({ key, name, limit, spent, scope, period }: BudgetStatus): BudgetSpend {
    const approximateUsd = toUsd(this.spentUnder(scope, period, 'approximate_micro_usd'));
    return { budget: name, budgetKey: key, limitUsd: toUsd(limit), spentUsd: toUsd(spent), approximateUsd };
  }

  private spentUnder({ dimension, key }: Budget['scope'], period: Period, part?: SpendPart): number {
    if (dimension === 'team') return this.deps.totals.of(key).spent('fleet', WHOLE_FLEET, period, part);
    const keys = dimension === 'run' ? this.deps.runs.table.familyOf(key) : [key];
    return keys.reduce((sum, one) => sum + this.deps.totals.of().spent(dimension, one, period, part), 0);
  }

  /** Changes `status` too. */
  update(status: BudgetStatus, state: Partial<PeriodState>): void {
    Object.assign(status, state);
    this.table.insert({ ...status, firstDay: status.period.from }, 'update');
  }
}
