import { dataOf, emitCommand } from '../../../protocol/commands/index.js';
import { type Capability, handle } from '../../core/index.js';
import type { Totals } from '../../cost/index.js';
import { type DigestParts, scheduleDigest } from './digest.js';
import { type PingParts, schedulePing } from './ping.js';
import { Router } from './router.js';
import { RouteTable } from './routes.js';
import type { StuckParts } from './stuck.js';

export type RoutingNeeds = StuckParts & DigestParts & PingParts & { totals: Totals };

/** Which events go to which channels, and what is sent by the clock. */
export function createRouting(needs: RoutingNeeds): Capability {
  const { settings, teams, targets, events, runs } = needs;
  const tables = settings.derive(({ routes }) =>
    teams.divide(targets).map((own) => new RouteTable(routes, own)),
  );
  const router = new Router(tables, needs);
  if (targets.length > 0) events.onEvery((event, id) => router.route(event, id));

  const emit = handle(emitCommand, (emission, actor) => {
    const project = runs.directory.optionalProject(emission.project, actor);
    const { type } = emission;
    return {
      type,
      eventId:
        events.append({
          type,
          project,
          teams: project === undefined && actor.team ? [actor.team.name] : undefined,
          at: new Date().toISOString(),
          data: dataOf(emission),
        }) ?? null,
    };
  });

  const ping = schedulePing(needs);
  return {
    commands: [emit],
    activities: { postDigest: scheduleDigest(needs), ping },
    // The first at once, so that a new address can be seen to work.
    start: () => void ping().catch(() => {}),
  };
}
