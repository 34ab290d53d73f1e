import * as z from 'zod';
import type { Terms } from '../../../activities/index.js';
import type { Capability, Outbox, Post, Settings, Teams } from '../../core/index.js';
import { startOf, today } from '../ledger/calendar.js';
import type { Ledger } from '../ledger/ledger.js';
import { type AllowanceParts, Allowances } from './allowances.js';
import { Enforcement, type EnforcementParts } from './enforcement.js';
import { Limits } from './limits.js';
import { Outlook } from './outlook.js';
import { alertOfUnpriced } from './unpriced.js';

/** A timer stands still while the machine sleeps, so the day is also looked at in between. */
const LONGEST_WAIT_MS = 5 * 60_000;

export type BudgetNeeds = Omit<AllowanceParts & EnforcementParts, 'limits'> & {
  settings: Settings;
  teams: Teams;
  ledger: Ledger;
  outbox: Outbox;
};

/** Hard limits for a run, a project and the fleet. They need SQLite alone, so they hold with Temporal down. */
export class Budgets implements Capability {
  readonly limits: Limits;

  private readonly enforcement: Enforcement;
  private readonly allowances: Allowances;
  private readonly outlook: Outlook;
  private readonly postDayWatch: Post<{ day: string }>;
  private readonly forgetUnpriced: () => void;
  /** What the open transaction has touched. It is settled once, just before the commit. */
  private touched = {
    projects: new Set<string | null>(),
    spenders: new Set<string>(),
    askers: new Set<string>(),
  };

  constructor(private readonly needs: BudgetNeeds) {
    const { settings, teams, store, outbox, ledger, alerts, inbox, runs } = needs;
    const limits = (this.limits = new Limits(settings, teams, store, ledger.totals, runs.table));
    const enforcement = (this.enforcement = new Enforcement({ ...needs, limits }));
    this.outlook = new Outlook({ ...needs, totals: ledger.totals, limits, enforcement });
    this.forgetUnpriced = alertOfUnpriced(ledger, alerts);
    this.allowances = new Allowances({ ...needs, limits }, (runId) => {
      if (runId !== null) this.touched.askers.add(runId);
      store.beforeCommit(this.settle);
    });
    this.postDayWatch = outbox.timer('budget.day', z.object({ day: z.string() }), ({ day }) =>
      this.watchDay(day),
    );

    ledger.earliestSpendOf = (runId, nodeId) => this.allowances.grantedAt(runId, nodeId);
    ledger.changes.on('charged', (charge) => {
      this.touched.projects.add(charge.project);
      if (charge.runId !== null) {
        this.touched.spenders.add(charge.runId);
        this.allowances.charge(charge);
      }
      store.beforeCommit(this.settle);
    });
    settings.changes.on('reloaded', (changed) => {
      if (changed.length === 0) return;
      ledger.followSettings();
      this.allowances.recallAllShared();
      this.watchDay(null);
    });
    runs.lifecycle.changes.on('admitted', (run) => {
      this.allowances.recallFromParentOf(run);
      enforcement.enforce(run.id);
    });
    runs.lifecycle.changes.on('touched', (run) => enforcement.askAgainFor(run));
    inbox.changes.on('decided', (approval) => {
      if (approval.kind !== 'budget') return;
      enforcement.onDecided(approval);
      this.allowances.answerAsks();
    });
  }

  start(): void {
    this.needs.store.transaction(() => {
      this.forgetUnpriced();
      this.allowances.recallAllShared();
      this.watchDay(null);
    });
  }

  termsOf(runId: string): Terms {
    return {
      allowance: this.allowances.initialFor(this.needs.runs.table.get(runId)),
      prices: this.needs.ledger.prices,
    };
  }

  private watchDay(lastSeen: string | null): void {
    const day = today();
    this.needs.store.transaction(() => {
      if (day !== lastSeen) {
        this.enforcement.reviewAll();
        this.allowances.answerAsks();
      }
      const notBefore = new Date(Math.min(startOf(day, 1).getTime(), Date.now() + LONGEST_WAIT_MS));
      this.postDayWatch({ day }, { destination: 'budget/day', coalesce: true, notBefore });
    });
  }

  /** What a rollback leaves behind here is only looked at once more. */
  private readonly settle = (): void => {
    const { projects, spenders, askers } = this.touched;
    this.touched = { projects: new Set(), spenders: new Set(), askers: new Set() };
    const { table } = this.needs.runs;
    const charged = [...spenders]
      .flatMap((id) => table.find(id) ?? [])
      .flatMap((run) => table.lineageOf(run))
      .filter(({ ended_at }) => ended_at === null);

    const shared = new Set([...projects].flatMap((project) => this.limits.countingFor(project)));
    for (const budget of [...charged.flatMap((run) => this.limits.ownOf(run)), ...shared])
      this.enforcement.review(budget);
    for (const id of askers) if (table.find(id)) this.enforcement.enforce(id, true);
    this.allowances.answerAsks();
    if (projects.size > 0) this.outlook.order();
  };
}
