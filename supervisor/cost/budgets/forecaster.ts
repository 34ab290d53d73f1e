import * as z from 'zod';
import { costForecast } from '../../../protocol/events/index.js';
import type { EventLog, Outbox, Post, Store } from '../../core/index.js';
import { HISTORY_MS, timeToSpend } from '../forecast/forecast.js';
import { startOf } from '../ledger/calendar.js';
import { type Totals, WHOLE_FLEET } from '../ledger/totals.js';
import { type Enforcement, figuresOf } from './enforcement.js';
import type { Budget, Limits } from './limits.js';

const INTERVAL_MS = 60_000;

/** Logs when a daily or monthly budget is expected to run out. It runs only after new spend. */
export class BudgetForecaster {
  private readonly post: Post<null>;
  private lastRunAt = -Infinity;
  private isScheduled = false;

  constructor(
    private readonly deps: {
      store: Store;
      events: EventLog;
      outbox: Outbox;
      totals: Totals;
      limits: Limits;
      enforcement: Enforcement;
    },
  ) {
    const { outbox, limits } = deps;
    this.post = outbox.timer('budget.outlook', z.null(), () => {
      [this.lastRunAt, this.isScheduled] = [Date.now(), false];
      for (const budget of limits.shared()) this.forecast(budget);
    });
  }

  /** Call inside a transaction. */
  schedule(): void {
    if (this.isScheduled) return;
    this.post(null, {
      destination: 'budget/outlook',
      coalesce: true,
      notBefore: new Date(Math.max(0, this.lastRunAt + INTERVAL_MS)),
    });
    this.isScheduled = true;
    this.deps.store.afterRollback(() => (this.isScheduled = false));
  }

  private forecast(budget: Budget): void {
    const { events, totals, limits, enforcement } = this.deps;
    const status = limits.statusOf(budget);
    const { limit, spent, period, forecastAt, action } = status;
    if (action === 'alert' || spent >= limit || forecastAt === limit) return;

    const now = Date.now();
    const { dimension, key } = budget.scope;
    const [team, project] = dimension === 'team' ? [key, WHOLE_FLEET] : [null, key];
    const history = totals.of(team).quartersSince(project, now - HISTORY_MS);
    const reachedAt = timeToSpend(history, now, startOf(period.to, 1).getTime(), limit - spent);
    if (reachedAt === null) return;

    limits.update(status, { forecastAt: limit });
    events.record(costForecast, enforcement.subjectOf(budget), {
      ...figuresOf(status),
      reachedAt: new Date(reachedAt).toISOString(),
    });
  }
}
