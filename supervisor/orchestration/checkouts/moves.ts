import type { Sending } from '../../../activities/index.js';
import { HalError } from '../../../protocol/errors.js';
import { jobFinished, runHandover } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkMove } from '../../../protocol/requests/index.js';
import type { EventLog, Store } from '../../core/index.js';
import type { Fleet, Hub, Jobs } from '../../nodes/index.js';
import { isUnderWay, type Runs, type StoredRun } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';

/** Within what halctl waits. */
const EXAMINE_LIMIT_MS = 25_000;

export interface MoveDeps {
  store: Store;
  events: EventLog;
  hub: Hub;
  fleet: Fleet;
  jobs: Jobs;
  runs: Runs;
  milestones: Milestones;
}

/** Takes live runs from one node to another. */
export class Moves {
  constructor(private readonly deps: MoveDeps) {}

  /** Refuses what can be seen to fail, and gives the step that orders the move, for the command's transaction. */
  async prepare(run: StoredRun, force: boolean): Promise<(node: Node) => void> {
    const { hub, fleet, milestones, runs } = this.deps;
    this.requireMovable(run);

    const isReachable = hub.isConnected(run.nodeId);
    if (isUnderWay(run) && isReachable) {
      const args = { runId: run.id, epoch: run.epoch, ...milestones.publisher.destinationOf(run.project) };
      await fleet.questions.ask(run.nodeId, checkMove, args, EXAMINE_LIMIT_MS);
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
      if (!isUnderWay(now)) this.relocate(now, node, now.sessionId === null ? { baseTree: null } : {});
      else if (isReachable) runs.lifecycle.change(now.id, { set: { moveTo: node.id }, signal: 'moved' });
      else this.abandon(now, node);
    };
  }

  /** The handover has pushed the run's files. */
  complete(runId: string, sending: Sending): boolean {
    const { store, runs, fleet, milestones } = this.deps;
    const run = runs.table.get(runId);
    const node = run.moveTo === null ? undefined : fleet.nodes.get(run.moveTo);
    if (!node) return false;

    const remote = milestones.publisher.remoteOf(run.project);
    const moveSnapshot = { ...sending, remote, node: this.nodeNameOf(run), baseCommit: run.baseCommit };
    store.transaction(() => {
      runs.details.setCheckout(runId, { moveSnapshot });
      this.relocate(run, node, { arriving: true }, sending.commit);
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
    const { events, runs } = this.deps;
    if (run.handover === null)
      events.record(runHandover, runs.lifecycle.subjectOf(run), { cause: 'requested' });
    const notice = `It was moved off ${this.nodeNameOf(run)} by force. ${this.lossOf(run, 'did')}`;
    runs.details.addBackground(
      run.id,
      'This run was moved to another machine, and its latest work could not be brought along. See what is here before you go on.',
    );
    this.relocate(run, node, { arriving: true, handover: 'requested', notice });
  }

  private relocate(run: StoredRun, node: Node, set: Partial<StoredRun>, commit: string | null = null): void {
    const { events, jobs, runs } = this.deps;
    // The old node ends them. Its word may take days, and the run must not wait for it.
    for (const jobId of jobs.runningOf(run.id)) {
      const output = 'It ran on the machine that this run has left.';
      events.record(jobFinished, runs.lifecycle.subjectOf(run), {
        jobId,
        outcome: 'cancelled',
        exitCode: null,
        output,
      });
    }
    runs.placement.move(runs.table.get(run.id), node, set, commit);
  }

  private lossOf(run: StoredRun, tense: 'would' | 'did'): string {
    const snapshot = this.deps.runs.details.checkoutOf(run.id).moveSnapshot;
    const since = snapshot ? `since it arrived with ${shortCommit(snapshot.commit)}` : 'since it began';
    const directory = run.worktree ?? this.deps.fleet.nodes.directoryOf(run.nodeId, run.project);
    return `${tense === 'would' ? 'A move would leave' : 'That left'} behind the run's commits, uncommitted changes and notes ${since}, in ${directory}. Its session there is stopped when the node returns.`;
  }

  private nodeNameOf({ nodeId }: StoredRun): string {
    return this.deps.fleet.nodes.get(nodeId)?.name ?? nodeId;
  }
}
