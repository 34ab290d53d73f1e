import { eventRefused, mayComeFromNode, projectReported } from '../../protocol/events/index.js';
import { type Capability, type NewEvent, on } from '../core/index.js';
import { filterNodeEvent, type NodeServices } from '../nodes/index.js';
import { RESTORE_HOLD } from './holds.js';
import type { StoredRun } from './run.js';
import type { Runs } from './runs.js';

const MOST_REMEMBERED = 50_000;

/** Replaces each event that its node may not tell. A node can speak only for itself. */
export function filterNodeEvents({
  identities,
  settings,
  teams,
  nodes,
  runs,
  sessions,
}: NodeServices & { runs: Runs }): Capability {
  // A session's events come in floods, and all have one subject.
  const accepted = settings.derive(() => new Set<string>());

  /** A backup knows nothing of the moves that came after it. */
  function mayHaveMovedUnseen({ id, project }: StoredRun, nodeId: string): boolean {
    return runs.holds.find(id, RESTORE_HOLD) !== null && nodes.directoryOf(nodeId, project) !== undefined;
  }

  function objectionTo({ project, runId, sessionId }: NewEvent, nodeId: string): string | undefined {
    const run = runs.table.find(runId ?? '');
    if (run && !runs.nodeHistory.has(run.id, nodeId) && !mayHaveMovedUnseen(run, nodeId))
      return 'Its run was never on this node.';
    if (run && run.project !== (project ?? run.project)) return 'Its run is of another project.';
    if ((sessions.nodeIdOf(sessionId ?? '') ?? nodeId) !== nodeId) return "Its session is another node's.";

    const team = identities.bindingOf(nodeId)?.team ?? null;
    const isForeign =
      team !== null &&
      !run &&
      Boolean(project ?? sessionId) &&
      teams.ofProject(project ?? null)?.name !== team;
    return isForeign ? "Its project is not one of the node's team." : undefined;
  }

  function whyRefused(event: NewEvent, nodeId: string): string | undefined {
    if (!mayComeFromNode(event.type)) return 'Only the supervisor logs this type.';
    // It can lead to a milestone, and so start other projects.
    if (event.type === projectReported.type && nodes.directoryOf(nodeId, event.project ?? '') === undefined)
      return 'The node does not have its project.';

    const subject = `${nodeId}\0${event.project}\0${event.runId}\0${event.sessionId}`;
    if (accepted().has(subject)) return undefined;
    if (accepted().size >= MOST_REMEMBERED) accepted().clear();

    const objection = objectionTo(event, nodeId);
    if (objection === undefined) accepted().add(subject);
    return objection;
  }

  function filter(told: NewEvent): NewEvent {
    // Budgets go by the project.
    const event =
      told.runId && !told.project ? { ...told, project: runs.table.find(told.runId)?.project } : told;
    const { at, type, node } = event;
    const why = node && whyRefused(event, node.id);
    if (!node || why === undefined) return event;
    return {
      at,
      node,
      type: eventRefused.type,
      key: `refused/${node.id}/${type}/${why}`,
      data: { type, why },
    };
  }

  return { hookHandlers: [on(filterNodeEvent, filter)] };
}
