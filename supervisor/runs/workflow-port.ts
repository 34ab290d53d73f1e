import * as z from 'zod';
import { codeOf, HalError } from '../../protocol/errors.js';
import { requestKey, type RequestType, type RunArgs } from '../../protocol/requests/index.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import {
  type Answer,
  type FencingToken,
  type Hold,
  type Reason,
  type RunHandle,
  type RunView,
  STEERING_ADVICE,
} from '../../protocol/temporal/index.js';
import { modelsOn } from './harness.js';
import { PERSON_HOLD } from './holds.js';
import { extendRunView, recordMissed } from './hooks.js';
import type { Change } from './lifecycle.js';
import { onlyChecks, returnsTo, type StoredRun } from './run.js';
import type { RunParts } from './runs.js';

const AboutSession = z.object({ sessionId: z.string() });

/** Runs as their workflows' activities read and change them. */
export class WorkflowPort {
  constructor(private readonly deps: RunParts) {}

  read(handle: RunHandle): RunView {
    const { registry, hooks, table } = this.deps;
    const view = this.view(handle);
    const { version } = registry.markRead({ ...handle, key: handle.runId }, handle.workflowId);
    return Object.assign({ ...view, version }, ...hooks.call(extendRunView, table.get(handle.runId)));
  }

  /** Takes one step of a child workflow, unless the run has moved on, or is held. */
  async step<Result extends object>(
    fence: FencingToken,
    take: () => Result | Promise<Result>,
  ): Promise<Answer<Result>> {
    const { version, holds, message, handover, move } = this.read(fence);
    if (!this.isCurrent(fence) || message || handover || move) return { status: 'interrupted', version };
    return holds.length > 0 ? { status: 'pending', version } : { ...(await take()), version };
  }

  private view({ runId, generation }: RunHandle): Omit<RunView, 'version'> {
    const { table, holds, sessions, messages } = this.deps;
    const run = table.find(runId);
    if (!run)
      throw new HalError(
        'unknown_target',
        `This supervisor has no run ${runId}.`,
        'Give each supervisor its own namespace.',
      );

    const { fallback_model = null } = modelsOn(run.harness, this.deps.configOf(run.project));
    return {
      state: run.state,
      node: this.deps.nodes.get(run.nodeId)?.name ?? '',
      over: !this.deps.registry.current({ key: runId, generation }),
      epoch: run.epoch,
      operatorActions: run.operatorActions,
      holds: holds.allOf(runId),
      gates: null,
      outcome: { reason: run.reason, verified: run.verified, commit: run.resultCommit, branch: run.branch },
      baseTree: run.baseTree,
      readOnly: !keepsNotes(run.roleDefinition),
      session:
        run.sessionId === null ? null : { ...sessions.viewOf(run.sessionId), number: run.sessionNumber },
      handover: run.handover && { cause: run.handover, askedForNotes: run.askedForNotes },
      move: run.moveTo === null ? (run.arriving ? 'arriving' : null) : 'leaving',
      checksOnly: onlyChecks(run),
      message: messages.nextUndelivered(runId),
      awaitsJob: this.deps.jobs.wakesSessionOf(runId),
      fallbackModel: fallback_model === run.model ? null : fallback_model,
      limitFallback: null,
      policy: this.deps.policyOf(run.project),
    };
  }

  /** Throws `superseded` if the run is over, or a brake has raised its epoch. */
  current({ runId, generation, epoch }: FencingToken): StoredRun {
    const run = this.deps.table.find(runId);
    if (run?.epoch === epoch && this.deps.registry.current({ key: runId, generation })) return run;
    throw new HalError('superseded', `Run ${runId} was stopped meanwhile.`);
  }

  /**
   * Sends a request to the run's node. `step` makes its key, and names a fact of the run, such as a turn or a session's
   * number. So a retry has the same key, and so has a workflow that Temporal lost and that was started afresh.
   */
  async request<Args extends RunArgs, Result>(
    fence: FencingToken,
    type: RequestType<Args, Result>,
    step: string,
    args: Omit<Args, keyof RunArgs>,
  ): Promise<Result> {
    const { id: runId, nodeId, epoch } = this.current(fence);
    const whole = type.args.parse({ ...args, runId, epoch });
    return this.deps.hub.request(nodeId, type, requestKey(runId, step), whole).catch((error: unknown) => {
      if (codeOf(error) === 'record_missing')
        this.deps.hooks.call(
          recordMissed,
          this.current(fence),
          AboutSession.safeParse(whole).data?.sessionId ?? null,
        );
      if (codeOf(error) !== 'superseded') throw error;
      this.current(fence);
      // The supervisor knows of no such brake, as after a kill that a full disk left unrecorded.
      throw new HalError('run_finished', 'The node has already stopped this run.', 'End it with `kill`.');
    });
  }

  /** A delegated run fails instead, so that its parent hears why and can go another way. */
  holdForPerson(fence: FencingToken, hold: Hold): void {
    if (hold.state === 'waiting' && returnsTo(this.deps.table.get(fence.runId)))
      return this.fail(fence, hold.reason, hold.detail.replace(STEERING_ADVICE, '').trim());
    this.changeIfCurrent(fence, { set: { backoff: null }, holds: { [PERSON_HOLD]: hold } });
  }

  fail(fence: FencingToken, reason: Reason, detail: string): void {
    this.changeIfCurrent(fence, { end: { state: 'failed', reason, detail } });
  }

  /** A message that is still to be delivered, or a job that is still to end, is more work. */
  finish(fence: FencingToken, change: Change): void {
    const view = this.view(fence);
    if (!view.message && !view.awaitsJob) this.changeIfCurrent(fence, change);
  }

  /** False if a brake, a person's command or a new turn has come since the workflow read the run. */
  isCurrent(fence: FencingToken): boolean {
    const { over, epoch, operatorActions, session } = this.view(fence);
    return (
      !over &&
      epoch === fence.epoch &&
      operatorActions === fence.operatorActions &&
      (session?.turn?.id ?? null) === fence.turnId
    );
  }

  changeIfCurrent(fence: FencingToken, change: Change): void {
    if (this.isCurrent(fence)) this.deps.lifecycle.change(fence.runId, change);
  }
}
