import * as z from 'zod';
import type { Pricing } from '../../../protocol/config/cost.js';
import type { Grant } from '../../../protocol/requests/index.js';
import {
  type Capability,
  type HookHandler,
  on,
  type Post,
  type Projection,
  settingsReloaded,
} from '../../core/index.js';
import { approvalSettled, runAdmitted, type RunServices, runToldToGoOn } from '../../runs/index.js';
import { startOf, today } from '../ledger/calendar.js';
import { earliestSpend, type Ledger, usageCharged } from '../ledger/ledger.js';
import { Allowances } from './allowances.js';
import { Enforcement } from './enforcement.js';
import { budgetForecaster } from './forecaster.js';
import { Limits } from './limits.js';

/** A timer stands still while the machine sleeps, so the date is also checked before midnight. */
const LONGEST_WAIT_MS = 5 * 60_000;

/** Hard limits for a run, a project and the fleet. They need SQLite alone, so they hold with Temporal down. */
export class Budgets implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];
  readonly limits: Limits;

  private readonly enforcement: Enforcement;
  private readonly allowances: Allowances;
  private readonly scheduleForecast: () => void;
  private readonly postDayWatch: Post<{ day: string }>;
  /** What the open transaction has touched. Its budgets are enforced once, just before the commit. */
  private touched = {
    projects: new Set<string | null>(),
    spenders: new Set<string>(),
    askers: new Set<string>(),
  };

  constructor(private readonly deps: RunServices & { ledger: Ledger }) {
    const { store, outbox, ledger } = deps;
    const limits = (this.limits = new Limits({ ...deps, totals: ledger.totals }));
    const enforcement = (this.enforcement = new Enforcement({ ...deps, limits }));
    this.scheduleForecast = budgetForecaster({ ...deps, totals: ledger.totals, limits, enforcement });
    this.allowances = new Allowances({ ...deps, limits }, (runId) => {
      if (runId !== null) this.touched.askers.add(runId);
      store.beforeCommit(this.enforceTouched);
    });
    this.postDayWatch = outbox.timer('budget.day', z.object({ day: z.string() }), ({ day }) =>
      this.watchDay(day),
    );

    this.projections = this.allowances.projections;
    this.hookHandlers = [
      ...enforcement.hookHandlers,
      ...this.allowances.hookHandlers,
      on(earliestSpend, (runId, nodeId) => this.allowances.grantedAt(runId, nodeId)),
      on(usageCharged, (charge) => {
        this.touched.projects.add(charge.project);
        if (charge.runId !== null) {
          this.touched.spenders.add(charge.runId);
          this.allowances.charge(charge);
        }
        store.beforeCommit(this.enforceTouched);
      }),
      on(settingsReloaded, (changed) => {
        if (changed.length === 0) return;
        ledger.rebuildTotalsIfStale();
        this.allowances.recallAllShared();
        this.watchDay(null);
      }),
      on(runAdmitted, (run) => {
        this.allowances.recallFromParentOf(run);
        enforcement.enforce(run.id);
      }),
      on(runToldToGoOn, (run) => enforcement.askAgainFor(run)),
      on(approvalSettled, (approval) => {
        if (approval.kind !== 'budget') return;
        enforcement.onDecided(approval);
        this.allowances.answerAsks();
      }),
    ];
  }

  start(): void {
    this.deps.store.transaction(() => {
      this.allowances.recallAllShared();
      this.watchDay(null);
    });
  }

  /** What a new session may spend, and at which prices. */
  termsOf(runId: string): { allowance: Grant } & Pricing {
    return {
      allowance: this.allowances.initialFor(this.deps.runs.table.get(runId)),
      ...this.deps.ledger.pricing,
    };
  }

  private watchDay(lastSeen: string | null): void {
    const day = today();
    this.deps.store.transaction(() => {
      if (day !== lastSeen) {
        this.enforcement.reviewAll();
        this.allowances.answerAsks();
      }
      const notBefore = new Date(Math.min(startOf(day, 1).getTime(), Date.now() + LONGEST_WAIT_MS));
      this.postDayWatch({ day }, { destination: 'budget/day', coalesce: true, notBefore });
    });
  }

  /** A rollback leaves entries in `touched`. That is harmless: they are only checked once more. */
  private readonly enforceTouched = (): void => {
    const { projects, spenders, askers } = this.touched;
    this.touched = { projects: new Set(), spenders: new Set(), askers: new Set() };
    const { table } = this.deps.runs;
    const charged = [...spenders]
      .flatMap((id) => table.find(id) ?? [])
      .flatMap((run) => table.lineageOf(run))
      .filter(({ endedAt }) => endedAt === null);

    const shared = new Set([...projects].flatMap((project) => this.limits.countingFor(project)));
    for (const budget of [...charged.flatMap((run) => this.limits.ownOf(run)), ...shared])
      this.enforcement.review(budget);
    for (const id of askers) if (table.find(id)) this.enforcement.enforce(id, true);
    this.allowances.answerAsks();
    if (projects.size > 0) this.scheduleForecast();
  };
}
