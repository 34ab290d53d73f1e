import { HalError } from '../../../protocol/errors.js';
import { runMoved } from '../../../protocol/events/index.js';
import { type HarnessInfo, findHarness } from '../../../protocol/harnesses.js';
import type { Node } from '../../../protocol/records/index.js';
import { leaveRun } from '../../../protocol/requests/index.js';
import { didYouMean, matchName } from '../../../protocol/text.js';
import type { Hold } from '../../../protocol/workflows/index.js';
import type { EventLog, Hooks } from '../../core/index.js';
import type { NodeTable, PostedRequests } from '../../nodes/index.js';
import { avoidNode, runPlaced } from '../hooks.js';
import type { Change, Lifecycle } from '../lifecycle.js';
import type { RunRow } from '../row.js';
import type { RunTable } from '../table.js';
import { bestOf, type Candidate, isClearlyBetter } from './ranking.js';

export const NODE_HOLD = 'node';

export function nodeHold(
  { name, status, draining }: Node,
  run: Pick<RunRow, 'session_id' | 'stays_on_node'>,
): Hold | null {
  if (draining && !run.stays_on_node)
    return {
      state: null,
      reason: 'no_node',
      detail: `Node ${name} is draining, and no other node has the project.`,
    };
  if (status !== 'offline') return null;
  const detail = `Node ${name} is offline. The run goes on when it returns.`;
  return { state: null, reason: run.session_id === null ? 'no_node' : 'node_offline', detail };
}

export function requireInService(node: Node): Node {
  if (!node.draining) return node;
  throw new HalError(
    'node_in_use',
    `Node ${node.name} is draining.`,
    `Choose another, or \`halctl node drain ${node.name} --undo\`.`,
  );
}

function standingOf(offer: HarnessInfo | undefined): Candidate['harness'] {
  if (!offer) return 'missing';
  return offer.problem === null ? 'ready' : 'unavailable';
}

/** Decides which node a run is on. Call what changes it inside a transaction. */
export class Placement {
  constructor(
    private readonly deps: {
      table: RunTable;
      nodes: NodeTable;
      lifecycle: Lifecycle;
      hooks: Hooks;
      events: EventLog;
      posted: PostedRequests;
      harnessOf: (project: string) => string;
    },
  ) {}

  /** The named node, else the best one. It lacks the harness only if all with the project do. */
  place(project: string, nodeName: string | undefined, harness: string = this.deps.harnessOf(project)): Node {
    if (nodeName !== undefined) return this.named(project, nodeName);
    const best = bestOf(this.candidates({ id: '', project, harness }));
    if (!best) throw new HalError('unknown_project', `No node has the project "${project}" any more.`);
    return best.node;
  }

  /** The best node that could take a run off its own now. */
  elsewhere(run: RunRow): Node | undefined {
    const others = this.candidates(run).filter(
      ({ node, harness }) => node.id !== run.node_id && harness === 'ready',
    );
    return bestOf(others.filter(({ node }) => !node.draining && node.status !== 'offline'))?.node;
  }

  /** A run that is not pinned, and has never had a slot, is free to wait at a better node. Gives whether it has left. */
  reconsider(run: RunRow): boolean {
    if (run.stays_on_node) return false;
    const candidates = this.candidates(run);
    const [best, own] = [bestOf(candidates), candidates.find(({ node }) => node.id === run.node_id)];
    if (!best || (own && !isClearlyBetter(best, own))) return false;
    this.point(run, best.node, {});
    return true;
  }

  /** After a change of one node. If the oldest run of a group stays, so would the rest. */
  reconsiderAround(nodeId: string): void {
    const { table } = this.deps;
    const staying = new Set<string>();
    for (const { id, group } of table.movableAround(nodeId)) {
      if (staying.has(group)) continue;
      const run = table.get(id);
      if (this.reconsider(run)) staying.clear();
      else if (!run.stays_on_node) staying.add(group);
    }
  }

  /** The old node ends what it has of the run, as soon as it can be reached. */
  move(run: RunRow, node: Node, set: Change['set'], commit: string | null = null): void {
    const { table, nodes, lifecycle, events, posted } = this.deps;
    const { id: runId, node_id: nodeId, placement } = run;
    const epoch = run.epoch + 1;

    events.record(runMoved, lifecycle.subjectOf(run), {
      from: nodes.get(nodeId)?.name ?? nodeId,
      to: node.name,
      commit,
    });
    posted.post({ nodeId, runId }, leaveRun, `leave/${placement}`, { runId, epoch, placement });
    table.update(runId, {
      ...set,
      epoch,
      placement: placement + 1,
      stays_on_node: 1,
      move_to: null,
      backoff: null,
    });
    this.point(table.get(runId), node, { news: `the run has moved to ${node.name}` });
  }

  /** It is on that node already, and only a restored supervisor did not know. */
  findAt(run: RunRow, node: Node, placement: number): void {
    const { id: runId, node_id: nodeId, epoch } = run;
    // After a move by force, the old node may still have it.
    if (nodeId !== node.id)
      this.deps.posted.post({ nodeId, runId }, leaveRun, `leave/${run.placement}`, {
        runId,
        epoch,
        placement: run.placement,
      });
    this.deps.table.update(runId, { placement, stays_on_node: 1, carried: null });
    this.point(run, node, {});
  }

  private point({ id }: RunRow, node: Node, change: Change): void {
    const { table, lifecycle } = this.deps;
    table.update(id, { node_id: node.id });
    const run = table.get(id);
    // As at admission, the state is worked out once the new node's holds are all on.
    table.setHold(id, NODE_HOLD, nodeHold(node, run));
    this.deps.hooks.call(runPlaced, run);
    lifecycle.change(id, { news: `the run waits at ${node.name}`, ...change });
  }

  private named(project: string, typed: string): Node {
    const candidates = this.deps.nodes.withProject(project);
    const names = candidates.map(({ name }) => name);
    const node = candidates.find(({ name }) => name === matchName(typed, names));
    if (!node) {
      const hint = didYouMean(typed, names) ?? `These nodes have it: ${names.join(', ')}.`;
      throw new HalError('unknown_node', `There is no node "${typed}" with the project ${project}.`, hint);
    }
    return requireInService(node);
  }

  private candidates({
    id: runId,
    project,
    harness,
  }: Pick<RunRow, 'id' | 'project' | 'harness'>): Candidate[] {
    const { table, nodes } = this.deps;
    const lastNodeId = table.lastWorkedOn(project, runId);
    return nodes.withProject(project).map((node) => ({
      node,
      harness: standingOf(findHarness(node.harnesses, harness)),
      workedLast: node.id === lastNodeId,
      isAvoided: this.deps.hooks.call(avoidNode, node.id, project).includes(true),
      load: table.loadOf(node.id, runId),
    }));
  }
}
