import { codeOf, HalError } from '../protocol/errors.js';
import type { PermissionRule } from '../protocol/permissions/rules.js';
import { type RunArgs, requestKey, type RequestType } from '../protocol/requests/index.js';
import type { Role } from '../protocol/roles/role.js';
import type { FencingToken } from '../protocol/temporal/index.js';

/** A run that a workflow may still act on. */
export interface LiveRun {
  id: string;
  project: string;
  nodeId: string;
  goal: string | null;
  verify: string | null;
  harness: string;
  model: string | null;
  contextFolder: string;
  permissions: PermissionRule[];
  role: Role | null;
  /** It was handed to a person to talk with. */
  converses: boolean;
  /** It is a reviewer, who may run the verify command of the run that it judges. */
  runsVerify: boolean;
  /** A person's session, which is to be the run's first. */
  adoptedSessionId: string | null;
  sessionId: string | null;
  /** That session's, counted from 1. */
  sessionNumber: number;
}

export function sessionOf({ id, sessionId }: LiveRun): string {
  if (sessionId === null) throw new HalError('internal', `Run ${id} has no session.`);
  return sessionId;
}

export interface LiveRuns {
  /** Throws `superseded` if the run is over, or a brake has raised its epoch. */
  current(fence: FencingToken): LiveRun;
}

export interface Nodes {
  /** Throws `node_offline` at once if the node is not connected. */
  request<Args, Result>(
    nodeId: string,
    type: RequestType<Args, Result>,
    key: string,
    args: Args,
  ): Promise<Result>;
}

/** Sends a run's requests to its node. */
export class RunRequests {
  constructor(
    private readonly runs: LiveRuns,
    private readonly nodes: Nodes,
  ) {}

  /**
   * `step` makes the request's key. It names a fact of the run, such as a turn or a session's number, so a
   * retry has the same key, and so has a workflow that Temporal lost and that was started afresh.
   */
  async send<Args extends RunArgs, Result>(
    fence: FencingToken,
    type: RequestType<Args, Result>,
    step: string,
    args: Omit<Args, keyof RunArgs>,
  ): Promise<Result> {
    const { id: runId, nodeId } = this.runs.current(fence);
    try {
      return await this.nodes.request(
        nodeId,
        type,
        requestKey(runId, step),
        type.args.parse({ ...args, runId, epoch: fence.epoch }),
      );
    } catch (error) {
      if (codeOf(error) !== 'superseded') throw error;
      this.runs.current(fence);
      // The supervisor knows of no such brake, as after a kill that a full disk left unrecorded.
      throw new HalError('run_finished', 'The node has already stopped this run.', 'End it with `kill`.');
    }
  }
}
