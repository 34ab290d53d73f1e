import {
  logsCommand,
  runCommand,
  runsCommand,
  sessionsCommand,
  statusCommand,
} from '../../protocol/commands/index.js';
import type { Run } from '../../protocol/records/index.js';
import { type Capability, handle, mapPage, rowsBefore, toPage } from '../core/index.js';
import type { RunServices, StoredRun } from '../runs/index.js';

/** The commands that show runs, sessions and events. They read SQLite alone, so they work with Temporal down. */
export function createStatus(deps: RunServices): Capability {
  const { sessions, alerts, inbox, reader } = deps;
  const { table, lookup } = deps.runs;
  const recordOf = ({ id }: StoredRun): Run => lookup.recordOf(id);

  const status = handle(statusCommand, ({ target }, actor) => {
    const general = { alerts: alerts.list(actor), pendingApprovals: inbox.table.countPending(actor) };
    if (target === undefined)
      return { runs: table.latest(actor).map(recordOf), sessions: sessions.open(actor), ...general };

    const { project, runs: named } = lookup.resolveAll(target, actor);
    const families = named.flatMap(({ id }) => table.familyOf(id)).map((id) => table.get(id));
    const ofRun = families.flatMap(({ id }) => sessions.ofRun(id));
    const outsideRuns = sessions.open(actor, project).filter(({ runId }) => runId === null);
    return { runs: families.map(recordOf), sessions: [...ofRun, ...outsideRuns], ...general };
  });

  const runs = handle(runsCommand, ({ project, after, limit }, actor) => {
    const filter = {
      project: lookup.optionalProject(project, actor),
      before: rowsBefore(after),
      limit: limit + 1,
    };
    return mapPage(toPage(table.newestFirst(filter, actor), limit, 'position'), recordOf);
  });

  const logs = handle(logsCommand, ({ tail, limit, ...typed }, actor) => {
    const filter = lookup.eventFilter(typed, actor);
    return tail === undefined ? reader.page(filter, actor, limit) : reader.tail(filter, actor, tail);
  });

  return {
    commands: [
      status,
      runs,
      logs,
      handle(runCommand, ({ id }, actor) => recordOf(lookup.byId(id, actor))),
      handle(sessionsCommand, ({ project, after, limit }, actor) =>
        sessions.page({ project: lookup.optionalProject(project, actor), after, limit }, actor),
      ),
    ],
  };
}
