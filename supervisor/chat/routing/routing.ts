import { emittedDataOf, emitCommand } from '../../../protocol/commands/index.js';
import { type Capability, combine, handle, onEveryEvent } from '../../core/index.js';
import type { Totals } from '../../cost/index.js';
import { type DigestDeps, scheduleDigest } from './digest.js';
import { type PingDeps, schedulePing } from './ping.js';
import { Router } from './router.js';
import { RouteTable } from './routes.js';
import type { StuckDeps } from './stuck.js';

export type RoutingDeps = StuckDeps & DigestDeps & PingDeps & { totals: Totals };

/** Which events go to which channels, and what is sent by the clock. */
export function createRouting(deps: RoutingDeps): Capability {
  const { settings, teams, targets, events, runs } = deps;
  const tables = settings.derive(({ routes }) =>
    teams.divide(targets).map((own) => new RouteTable(routes, own)),
  );
  const router = new Router(tables, deps);

  const emit = handle(emitCommand, (emission, actor) => {
    const project = runs.lookup.optionalProject(emission.project, actor);
    const { type } = emission;
    return {
      type,
      eventId:
        events.append({
          type,
          project,
          teams: project === undefined && actor.team ? [actor.team.name] : undefined,
          at: new Date().toISOString(),
          data: emittedDataOf(emission),
        }) ?? null,
    };
  });

  const ping = schedulePing(deps);
  return combine(scheduleDigest(deps), {
    projections: targets.length > 0 ? [onEveryEvent((event, id) => router.route(event, id))] : [],
    commands: [emit],
    activities: { ping },
    // The first at once, so that a new address can be seen to work.
    start: () => void ping().catch(() => {}),
  });
}
