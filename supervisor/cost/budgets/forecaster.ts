import * as z from 'zod';
import { costForecast } from '../../../protocol/events/index.js';
import type { RunServices } from '../../runs/index.js';
import { HISTORY_MS, timeToSpend } from '../forecast/forecast.js';
import { startOf } from '../ledger/calendar.js';
import { type Totals, WHOLE_FLEET } from '../ledger/totals.js';
import type { Enforcement } from './enforcement.js';
import type { Budget, Limits } from './limits.js';

const INTERVAL_MS = 60_000;

/** Logs when a daily or monthly budget is expected to run out. It runs only after new spend. */
export function budgetForecaster(
  deps: RunServices & { totals: Totals; limits: Limits; enforcement: Enforcement },
): () => void {
  const { outbox, limits, events, totals, enforcement, store } = deps;
  const post = outbox.timer('budget.outlook', z.null(), () => {
    [lastRunAt, isScheduled] = [Date.now(), false];
    for (const budget of limits.shared()) forecast(budget);
  });

  let lastRunAt = -Infinity;
  let isScheduled = false;

  /** Call inside a transaction. */
  function schedule(): void {
    if (isScheduled) return;
    post(null, {
      destination: 'budget/outlook',
      coalesce: true,
      notBefore: new Date(Math.max(0, lastRunAt + INTERVAL_MS)),
    });
    isScheduled = true;
    store.afterRollback(() => (isScheduled = false));
  }

  function forecast(budget: Budget): void {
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
      ...limits.figuresOf(status),
      reachedAt: new Date(reachedAt).toISOString(),
    });
  }

  return schedule;
}
