import { costDaily } from '../../../protocol/events/index.js';
import { toUsd } from '../../../protocol/money.js';
import type { Event } from '../../../protocol/records/index.js';
import { matchDelayMs } from '../../../protocol/routing/match.js';
import type { EventLog, NewEvent, Teams } from '../../core/index.js';
import { today, type Totals, WHOLE_FLEET } from '../../cost/index.js';
import { NO_SUBJECT } from '../channels/port.js';
import type { Delivery, Route, RouteTable } from './routes.js';
import { type StuckDeps, StuckTimers } from './stuck.js';

/** Matches each event against the routes, in the transaction that logs it. */
export class Router {
  private readonly timers: StuckTimers;
  private readonly lastFiredDay = new WeakMap<Route, string>();

  constructor(
    private readonly tables: () => RouteTable[],
    private readonly deps: StuckDeps & { events: EventLog; totals: Totals; teams: Teams },
  ) {
    this.timers = new StuckTimers(deps);
  }

  route(logged: NewEvent, id: number): void {
    const { type, data, node, project = null, runId = null, sessionId = null } = logged;
    const event = { id, type, data, node: node?.name ?? null, project, runId, sessionId };

    const tables = this.tables();
    for (const table of tables)
      for (const delivery of table.deliveriesOf(event)) this.deliver(event, delivery);
    if (type === costDaily.type) return;
    for (const { costRoutes } of tables) for (const route of costRoutes) this.watchCost(route, event);
  }

  private deliver(event: Omit<Event, 'at'>, delivery: Delivery): void {
    const { notifier } = this.deps;
    if (delivery.delayMs === 0) notifier.notify(delivery.route.target, event);
    else if (notifier.maySeeEvent(delivery.route.target, event.id)) this.timers.set(event, delivery);
  }

  /** The log drops an event whose key it has, so it is once a day also across a restart. */
  private watchCost(route: Route, event: Omit<Event, 'at'>): void {
    const { match, target, parsed } = route;
    const day = today();
    if (this.lastFiredDay.get(route) === day) return;
    const team = this.deps.teams.ofTarget(target)?.name;
    const usd = toUsd(this.deps.totals.of(team).spent('fleet', WHOLE_FLEET, { from: day, to: day }));
    if (matchDelayMs(parsed, event, usd) > 0 || matchDelayMs(parsed, event) === 0) return;

    this.deps.store.afterCommit(() => this.lastFiredDay.set(route, day));
    const costEvent = { type: costDaily.type, data: { day, usd, match, target } };
    const id = this.deps.events.append({
      ...costEvent,
      teams: team === undefined ? undefined : [team],
      at: new Date().toISOString(),
      key: `cost.daily/${day}/${target}/${match}`,
    });
    if (id !== undefined) this.deps.notifier.notify(target, { ...costEvent, ...NO_SUBJECT, id });
  }
}
