import {
  needsPerson,
  type NodeOverview,
  OVERVIEW_LIMITS,
  overviewCommand,
} from '../../../protocol/commands/index.js';
import type { Node } from '../../../protocol/records/index.js';
import { type Actor, type Capability, handle, pageFrom, rowsAfter } from '../../core/index.js';
import { HALT, type RunOutline, type RunServices } from '../../runs/index.js';
import { chooseNodes } from './choice.js';

/** The `overview` command. It counts the whole fleet, and makes records only of the part that is shown. */
export function createOverview(deps: RunServices): Capability {
  const { nodes, sessions, alerts } = deps;
  const { table, lookup } = deps.runs;

  function overviewOf(node: Node, live: RunOutline[], actor: Actor): NodeOverview {
    const own = live.filter(({ nodeId }) => nodeId === node.id);
    const outside = sessions.outsideRunsOn(node.id, actor, OVERVIEW_LIMITS.sessions);
    return {
      ...node,
      runs: own.slice(0, OVERVIEW_LIMITS.runs).map(({ id }) => {
        const run = lookup.recordOf(id);
        return { ...run, session: sessions.get(run.sessionId ?? '') ?? null };
      }),
      runCount: own.length,
      sessions: outside.latest,
      sessionCount: outside.count,
    };
  }

  const overview = handle(overviewCommand, ({ search = '', after, limit }, actor) => {
    const live = table.liveOutlines(actor);
    const needingPerson = live.filter((run) => needsPerson(run) && run.reason !== 'halted');
    const all = nodes.seenBy(actor);
    const chosen = chooseNodes(all, new Set(live.map(({ nodeId }) => nodeId)), search);
    const raised = alerts.list(actor).filter(({ cause }) => cause !== HALT);
    const offset = rowsAfter(after);
    const page = pageFrom(chosen.slice(offset), offset, limit);

    return {
      halted: alerts.isRaised(HALT),
      alerts: raised.slice(0, OVERVIEW_LIMITS.needingPerson),
      needingPerson: needingPerson
        .slice(0, OVERVIEW_LIMITS.needingPerson)
        .map(({ id }) => lookup.recordOf(id)),
      counts: {
        nodes: all.length,
        offlineNodes: all.filter(({ status }) => status === 'offline').length,
        liveRuns: live.length,
        queuedRuns: live.filter(({ state }) => state === 'queued').length,
        needingPerson: needingPerson.length,
        alerts: raised.length,
        openSessions: sessions.countOpen(actor),
        matchingNodes: chosen.length,
      },
      nodes: { ...page, items: page.items.map((node) => overviewOf(node, live, actor)) },
    };
  });
  return { commands: [overview] };
}
