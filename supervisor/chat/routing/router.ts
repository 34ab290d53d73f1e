import { costDaily } from '../../../protocol/events/index.js';
import { toUsd } from '../../../protocol/money.js';
import type { Event } from '../../../protocol/records/index.js';
import { matchDelayMs } from '../../../protocol/routing/match.js';
import type { Projection } from '../../core/index.js';
import { type CostServices, type SpendPart, today, WHOLE_FLEET } from '../../cost/index.js';
import type { RunServices } from '../../runs/index.js';
import { NO_SUBJECT } from '../channels/port.js';
import type { Notifier } from '../notifications/notifier.js';
import type { Delivery, Route, RouteTable } from './routes.js';
import { stuckTimers } from './stuck.js';

/** Matches each event against the routes, in the transaction that logs it. */
export function createRouter(
  tables: () => RouteTable[],
  deps: RunServices & { notifier: Notifier } & CostServices,
): Projection['apply'] {
  const { notifier, teams, totals, store, events } = deps;
  const setTimer = stuckTimers(deps);
  const lastFiredDay = new WeakMap<Route, string>();

  function deliver(event: Omit<Event, 'at'>, delivery: Delivery): void {
    if (delivery.delayMs === 0) notifier.notify(delivery.route.target, event);
    else if (notifier.maySeeEvent(delivery.route.target, event.id)) setTimer(event, delivery);
  }

  /** The log drops an event whose key it has, so it is once a day also across a restart. */
  function watchCost(route: Route, event: Omit<Event, 'at'>): void {
    const { match, target, parsed } = route;
    const day = today();
    if (lastFiredDay.get(route) === day) return;
    const team = teams.ofTarget(target)?.name;
    const spent = (part?: SpendPart): number =>
      toUsd(totals.of(team).spent('fleet', WHOLE_FLEET, { from: day, to: day }, part));
    const usd = spent();
    if (matchDelayMs(parsed, event, usd) > 0 || matchDelayMs(parsed, event) === 0) return;

    store.afterCommit(() => lastFiredDay.set(route, day));
    const costEvent = {
      type: costDaily.type,
      data: { day, usd, approximateUsd: spent('approximate_micro_usd'), match, target },
    };
    const id = events.append({
      ...costEvent,
      teams: team === undefined ? undefined : [team],
      at: new Date().toISOString(),
      key: `cost.daily/${day}/${target}/${match}`,
    });
    if (id !== undefined) notifier.notify(target, { ...costEvent, ...NO_SUBJECT, id });
  }

  return (logged, id) => {
    const { type, data, node, project = null, runId = null, sessionId = null } = logged;
    const event = { id, type, data, node: node?.name ?? null, project, runId, sessionId };

    for (const table of tables()) for (const delivery of table.deliveriesOf(event)) deliver(event, delivery);
    if (type === costDaily.type) return;
    for (const { costRoutes } of tables()) for (const route of costRoutes) watchCost(route, event);
  };
}
