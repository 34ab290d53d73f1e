import { HalError } from '../../../protocol/errors.js';
import { runMoved } from '../../../protocol/events/index.js';
import { findHarness, type HarnessInfo } from '../../../protocol/harnesses.js';
import type { Node } from '../../../protocol/records/index.js';
import { leaveRun } from '../../../protocol/requests/index.js';
import { didYouMean, matchName } from '../../../protocol/text.js';
import { harnessOf } from '../harness.js';
import { avoidNode, describeForRepair } from '../hooks.js';
import type { Change } from '../lifecycle.js';
import type { StoredRun } from '../run.js';
import type { RunParts } from '../runs.js';
import { bestOf, type Candidate, isClearlyBetter } from './ranking.js';

export function requireInService(node: Node): Node {
  if (!node.draining) return node;
  throw new HalError(
    'node_in_use',
    `Node ${node.name} is draining.`,
    `Choose another, or \`halctl node drain ${node.name} --undo\`.`,
  );
}

function availabilityOf(offer: HarnessInfo | undefined): Candidate['harness'] {
  if (!offer) return 'missing';
  return offer.problem === null ? 'ready' : 'unavailable';
}

/** Decides which node a run is on. Call what changes it inside a transaction. */
export class Placement {
  constructor(private readonly deps: RunParts) {}

  /** The named node, else the best one. It lacks the harness only if all with the project do. */
  place(
    project: string,
    nodeName: string | undefined,
    harness: string = harnessOf(this.deps.configOf(project)),
  ): Node {
    if (nodeName !== undefined) return this.named(project, nodeName);
    const best = bestOf(this.candidates({ id: '', project, harness }));
    if (!best) throw new HalError('unknown_project', `No node has the project "${project}" any more.`);
    return best.node;
  }

  /** The best node that could take a run off its own now. */
  elsewhere(run: StoredRun): Node | undefined {
    const others = this.candidates(run).filter(
      ({ node, harness }) => node.id !== run.nodeId && harness === 'ready',
    );
    return bestOf(
      others.filter(({ node }) => !node.draining && !node.needsUpgrade && node.status !== 'offline'),
    )?.node;
  }

  /** A run that is not pinned, and has never had a slot, is free to wait at a better node. Gives whether it has left. */
  reconsider(run: StoredRun): boolean {
    if (run.staysOnNode) return false;
    const candidates = this.candidates(run);
    const [best, own] = [bestOf(candidates), candidates.find(({ node }) => node.id === run.nodeId)];
    if (!best || (own && !isClearlyBetter(best, own))) return false;
    this.deps.lifecycle.place(run.id, { set: { nodeId: best.node.id }, signal: 'moved' });
    return true;
  }

  /** After a change of one node. If a run stays, later ones with the same project, harness and reason are skipped. */
  reconsiderAround(node: Node): void {
    const { table } = this.deps;
    const staying = new Set<string>();
    for (const { id, ...facts } of table.movableAround(node)) {
      const group = JSON.stringify(facts);
      if (staying.has(group)) continue;
      const run = table.get(id);
      if (this.reconsider(run)) staying.clear();
      else if (!run.staysOnNode) staying.add(group);
    }
  }

  /** The old node ends what it has of the run, as soon as it can be reached. */
  move(runId: string, node: Node, set: Change['set'], commit: string | null = null): void {
    const { table, nodes, lifecycle } = this.deps;
    const run = table.get(runId);
    const [epoch, placement] = [run.epoch + 1, run.placement + 1];

    lifecycle.record(run, runMoved, { from: nodes.nameOf(run.nodeId), to: node.name, commit });
    this.leave({ ...run, epoch });
    const moved = { nodeId: node.id, epoch, placement, staysOnNode: true, moveTo: null, backoff: null };
    lifecycle.place(runId, { set: { ...set, ...moved }, signal: 'moved' });
  }

  /** After a restore: records that the run had already moved to that node. */
  findAt(run: StoredRun, { id: nodeId }: Node, placement: number): void {
    // After a move by force, the old node may still have it.
    if (run.nodeId !== nodeId) this.leave(run);
    this.deps.lifecycle.place(run.id, { set: { nodeId, placement, staysOnNode: true }, signal: 'moved' });
  }

  private leave(run: StoredRun): void {
    const { id: runId, nodeId, epoch, placement } = run;
    const [known] = this.deps.hooks.call(describeForRepair, run);
    this.deps.posted.post({ nodeId, runId }, leaveRun, `leave/${placement}`, {
      runId,
      epoch,
      placement,
      known,
    });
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
  }: Pick<StoredRun, 'id' | 'project' | 'harness'>): Candidate[] {
    const { table, nodes } = this.deps;
    const lastNodeId = table.lastWorkedOn(project, runId);
    return nodes.withProject(project).map((node) => ({
      node,
      harness: availabilityOf(findHarness(node.harnesses, harness)),
      workedLast: node.id === lastNodeId,
      isAvoided: this.deps.hooks.call(avoidNode, node.id, project).includes(true),
      load: table.loadOf(node.id, runId),
    }));
  }
}
