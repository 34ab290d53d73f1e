import type { Sending } from '../../../activities/index.js';
import { HalError } from '../../../protocol/errors.js';
import { jobFinished, runHandover } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { Checkout, checkMove } from '../../../protocol/requests/index.js';
import type { EventLog, Store } from '../../core/index.js';
import type { Fleet, Hub, Jobs } from '../../nodes/index.js';
import { isUnderWay, type RunRow, type Runs } from '../../runs/index.js';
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

export function carriedBy({ carried }: RunRow): Checkout['move'] {
  return carried === null ? null : Checkout.shape.move.parse(JSON.parse(carried));
}

/** Takes live runs from one node to another. */
export class Moves {
  constructor(private readonly deps: MoveDeps) {}

  /** Refuses what can be seen to fail, and gives the step that orders the move, for the command's transaction. */
  async prepare(run: RunRow, force: boolean): Promise<(node: Node) => void> {
    const { hub, fleet, milestones, runs } = this.deps;
    this.requireMovable(run);

    const isReachable = hub.isConnected(run.node_id);
    if (isUnderWay(run) && isReachable) {
      const args = { runId: run.id, epoch: run.epoch, ...milestones.publisher.destinationOf(run.project) };
      await fleet.questions.ask(run.node_id, checkMove, args, EXAMINE_LIMIT_MS);
    } else if (isUnderWay(run) && !force) {
      throw new HalError(
        'node_offline',
        `Node ${this.nodeNameOf(run)} is unreachable. ${this.lossOf(run, 'would')}`,
        'Wait for it, or add --force.',
      );
    }

    return (node) => {
      const now = runs.table.get(run.id);
      if (now.ended_at !== null || now.node_id === node.id) return;
      if (runs.table.liveChildrenOf(now.id).length > 0) return;
      if (!isUnderWay(now)) this.relocate(now, node, now.session_id === null ? { base_tree: null } : {});
      else if (isReachable)
        runs.lifecycle.change(now.id, { set: { move_to: node.id }, news: `it is to move to ${node.name}` });
      else this.abandon(now, node);
    };
  }

  /** The handover has pushed the run's files. */
  complete(runId: string, sending: Sending): boolean {
    const { store, runs, fleet, milestones } = this.deps;
    const run = runs.table.get(runId);
    const node = run.move_to === null ? undefined : fleet.nodes.get(run.move_to);
    if (!node) return false;

    const remote = milestones.publisher.remoteOf(run.project);
    const carried = JSON.stringify({
      ...sending,
      remote,
      node: this.nodeNameOf(run),
      baseCommit: run.base_commit,
    } satisfies Checkout['move']);
    store.transaction(() => this.relocate(run, node, { carried, arriving: 1 }, sending.commit));
    return true;
  }

  private requireMovable(run: RunRow): void {
    const { id, plan_id, parent_id, checks_only, session_id, adopted_session_id } = run;
    const refuse = (why: string): HalError => new HalError('cannot_move', `Run ${id} cannot move: ${why}.`);
    if (plan_id !== null) throw refuse(`it is a task of plan ${plan_id}, whose branch is on its node`);
    if (parent_id !== null) throw refuse(`it works for run ${parent_id}, which has chosen its node`);
    if (run.is_guest && session_id !== null)
      throw refuse("it reads its node's files, and has none to take along");
    if (this.deps.runs.table.liveChildrenOf(id).length > 0) throw refuse('runs below it are still at work');
    if (session_id === null && (checks_only || adopted_session_id !== null))
      throw refuse("it is about a person's work on its node");
  }

  /** Without a handover, as the old session cannot be reached. */
  private abandon(run: RunRow, node: Node): void {
    const { events, runs } = this.deps;
    if (run.handover === null)
      events.record(runHandover, runs.lifecycle.subjectOf(run), { cause: 'requested' });
    const notice = `It was moved off ${this.nodeNameOf(run)} by force. ${this.lossOf(run, 'did')}`;
    runs.table.addBackground(
      run.id,
      'This run was moved to another machine, and its latest work could not be brought along. See what is here before you go on.',
    );
    this.relocate(run, node, { arriving: 1, handover: 'requested', notice });
  }

  private relocate(run: RunRow, node: Node, set: Partial<RunRow>, commit: string | null = null): void {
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

  private lossOf(run: RunRow, tense: 'would' | 'did'): string {
    const carried = carriedBy(run);
    const since = carried ? `since it arrived with ${shortCommit(carried.commit)}` : 'since it began';
    const directory = run.worktree ?? this.deps.fleet.nodes.directoryOf(run.node_id, run.project);
    return `${tense === 'would' ? 'A move would leave' : 'That left'} behind the run's commits, uncommitted changes and notes ${since}, in ${directory}. Its session there is stopped when the node returns.`;
  }

  private nodeNameOf({ node_id }: RunRow): string {
    return this.deps.fleet.nodes.get(node_id)?.name ?? node_id;
  }
}
