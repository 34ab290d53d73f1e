import { emitCommand, emittedDataOf } from '../../../protocol/commands/index.js';
import { type Capability, combine, handle, onEveryEvent } from '../../core/index.js';
import type { CostServices } from '../../cost/index.js';
import { type DigestDeps, scheduleDigest } from './digest.js';
import { schedulePing } from './ping.js';
import { createRouter } from './router.js';
import { RouteTable } from './routes.js';

/** Which events go to which channels, and what is sent by the clock. */
export function createRouting(deps: DigestDeps & CostServices): Capability {
  const { settings, teams, targets, events, runs } = deps;
  const tables = settings.derive(({ routes }) =>
    teams.divide(targets).map((own) => new RouteTable(routes, own)),
  );
  const router = createRouter(tables, deps);

  const emit = handle(emitCommand, (emission, actor) => {
    const project = runs.lookup.optionalProject(emission.project, actor);
    const { type } = emission;
    const audience = project === undefined && actor.team ? [actor.team.name] : undefined;
    const event = {
      type,
      project,
      teams: audience,
      at: new Date().toISOString(),
      data: emittedDataOf(emission),
    };
    return { type, eventId: events.append(event) ?? null };
  });

  const ping = schedulePing(deps);
  return combine(scheduleDigest(deps), {
    projections: targets.length > 0 ? [onEveryEvent(router)] : [],
    commands: [emit],
    activities: { ping },
    // The first at once, so that a new address can be seen to work.
    start: () => void ping().catch(() => {}),
  });
}
