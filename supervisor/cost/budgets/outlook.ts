import * as z from 'zod';
import { costForecast } from '../../../protocol/events/index.js';
import type { EventLog, Outbox, Post, Store } from '../../core/index.js';
import { HISTORY_MS, timeToSpend } from '../forecast/forecast.js';
import { startOf } from '../ledger/calendar.js';
import { type Totals, WHOLE_FLEET } from '../ledger/totals.js';
import { type Enforcement, figuresOf } from './enforcement.js';
import type { Budget, Limits } from './limits.js';

const LOOK_EVERY_MS = 60_000;

/** Says beforehand when a daily or monthly budget will be spent. It looks only while something is being spent. */
export class Outlook {
  private readonly post: Post<null>;
  private lastLookAt = -Infinity;
  private isOrdered = false;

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
      [this.lastLookAt, this.isOrdered] = [Date.now(), false];
      for (const budget of limits.shared()) this.lookAt(budget);
    });
  }

  /** Call inside a transaction. */
  order(): void {
    if (this.isOrdered) return;
    this.post(null, {
      destination: 'budget/outlook',
      coalesce: true,
      notBefore: new Date(Math.max(0, this.lastLookAt + LOOK_EVERY_MS)),
    });
    this.isOrdered = true;
    this.deps.store.afterRollback(() => (this.isOrdered = false));
  }

  private lookAt(budget: Budget): void {
    const { events, totals, limits, enforcement } = this.deps;
    const standing = limits.standingOf(budget);
    const { limit, spent, period, forecastAt, action } = standing;
    if (action === 'alert' || spent >= limit || forecastAt === limit) return;

    const now = Date.now();
    const { dimension, key } = budget.scope;
    const [team, project] = dimension === 'team' ? [key, WHOLE_FLEET] : [null, key];
    const history = totals.of(team).quartersSince(project, now - HISTORY_MS);
    const reachedAt = timeToSpend(history, now, startOf(period.to, 1).getTime(), limit - spent);
    if (reachedAt === null) return;

    limits.mark(standing, { forecastAt: limit });
    events.record(costForecast, enforcement.subjectOf(budget), {
      ...figuresOf(standing),
      reachedAt: new Date(reachedAt).toISOString(),
    });
  }
}
