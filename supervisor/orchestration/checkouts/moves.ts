import { HalError } from '../../../protocol/errors.js';
import { runHandover } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkMove, type Source } from '../../../protocol/requests/index.js';
import { isUnderWay, type RunServices, type StoredRun } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';

/** Within what halctl waits. */
const EXAMINE_LIMIT_MS = 25_000;

export type MoveDeps = RunServices & { milestones: Milestones };

/** Takes live runs from one node to another. */
export class Moves {
  constructor(private readonly deps: MoveDeps) {}

  /** Refuses what can be seen to fail, and gives the step that orders the move, for the command's transaction. */
  async prepare(run: StoredRun, force: boolean): Promise<(node: Node) => void> {
    const { hub, questions, milestones, runs } = this.deps;
    this.requireMovable(run);

    const isReachable = hub.isConnected(run.nodeId);
    if (isUnderWay(run) && isReachable) {
      const args = { runId: run.id, epoch: run.epoch, ...milestones.publisher.destinationOf(run.project) };
      await questions.ask(run.nodeId, checkMove, args, EXAMINE_LIMIT_MS);
    } else if (isUnderWay(run) && !force) {
      throw new HalError(
        'node_offline',
        `Node ${this.nodeNameOf(run)} is unreachable. ${this.lossOf(run, 'would')}`,
        'Wait for it, or add --force.',
      );
    }

    return (node) => {
      const now = runs.table.get(run.id);
      if (now.endedAt !== null || now.nodeId === node.id) return;
      if (runs.table.liveChildrenOf(now.id).length > 0) return;
      if (!isUnderWay(now))
        runs.placement.move(now.id, node, now.sessionId === null ? { baseTree: null } : {});
      else if (isReachable) runs.lifecycle.change(now.id, { set: { moveTo: node.id }, signal: 'moved' });
      else this.abandon(now, node);
    };
  }

  /** The handover has pushed the run's files. Gives false if a person has called the move off. */
  complete(run: StoredRun, sending: Pick<Source, 'commit' | 'branch'> & { ref: string }): boolean {
    const { store, runs, nodes, milestones } = this.deps;
    const node = run.moveTo === null ? undefined : nodes.get(run.moveTo);
    if (!node) return false;

    const remote = milestones.publisher.remoteOf(run.project);
    const moveSnapshot = { ...sending, remote, node: this.nodeNameOf(run), baseCommit: run.baseCommit };
    store.transaction(() => {
      runs.details.setCheckout(run.id, { moveSnapshot });
      runs.placement.move(run.id, node, { arriving: true }, sending.commit);
    });
    return true;
  }

  private requireMovable(run: StoredRun): void {
    const { id, planId, parentId, kind, sessionId } = run;
    const refuse = (why: string): HalError => new HalError('cannot_move', `Run ${id} cannot move: ${why}.`);
    if (planId !== null) throw refuse(`it is a task of plan ${planId}, whose branch is on its node`);
    if (parentId !== null) throw refuse(`it works for run ${parentId}, which has chosen its node`);
    if (run.workspace === 'guest' && sessionId !== null)
      throw refuse("it reads its node's files, and has none to take along");
    if (this.deps.runs.table.liveChildrenOf(id).length > 0) throw refuse('runs below it are still at work');
    if (sessionId === null && (kind === 'checks_only' || kind === 'adopted'))
      throw refuse("it is about a person's work on its node");
  }

  /** Without a handover, as the old session cannot be reached. */
  private abandon(run: StoredRun, node: Node): void {
    const { runs } = this.deps;
    if (run.handover === null) runs.lifecycle.record(run, runHandover, { cause: 'requested' });
    const notice = `It was moved off ${this.nodeNameOf(run)} by force. ${this.lossOf(run, 'did')}`;
    runs.details.addBackground(
      run.id,
      'This run was moved to another machine, and its latest work could not be brought along. See what is here before you go on.',
    );
    runs.placement.move(run.id, node, { arriving: true, handover: 'requested', notice });
  }

  private lossOf(run: StoredRun, tense: 'would' | 'did'): string {
    const snapshot = this.deps.runs.details.checkoutOf(run.id).moveSnapshot;
    const since = snapshot ? `since it arrived with ${shortCommit(snapshot.commit)}` : 'since it began';
    const directory = run.worktree ?? this.deps.nodes.directoryOf(run.nodeId, run.project);
    return `${tense === 'would' ? 'A move would leave' : 'That left'} behind the run's commits, uncommitted changes and notes ${since}, in ${directory}. Its session there is stopped when the node returns.`;
  }

  private nodeNameOf({ nodeId }: StoredRun): string {
    return this.deps.nodes.nameOf(nodeId);
  }
}
