import type { Engine, LiveRun, RunRecords, SessionRecords } from '../../activities/index.js';
import type { ProjectConfig } from '../../protocol/config/supervisor.js';
import { HalError } from '../../protocol/errors.js';
import { runResumed } from '../../protocol/events/index.js';
import type { PermissionRule } from '../../protocol/permissions/rules.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import {
  type Answer,
  type FencingToken,
  type Hold,
  type Policy,
  type Reason,
  type RunHandle,
  type RunView,
  STEERING_ADVICE,
} from '../../protocol/temporal/index.js';
import type { EventLog, Hooks, WorkflowRegistry } from '../core/index.js';
import type { Jobs, NodeTable, Sessions } from '../nodes/index.js';
import { modelsOn } from './harness.js';
import { type HoldTable, PERSON_HOLD } from './holds.js';
import { extendRunView } from './hooks.js';
import type { Change, Lifecycle } from './lifecycle.js';
import type { RunMessages } from './messages.js';
import { onlyChecks, returnsTo } from './run.js';
import type { RunTable } from './table.js';

export interface WorkflowPortDeps {
  hooks: Hooks;
  table: RunTable;
  holds: HoldTable;
  lifecycle: Lifecycle;
  messages: RunMessages;
  sessions: Sessions;
  events: EventLog;
  jobs: Jobs;
  registry: WorkflowRegistry;
  nodes: NodeTable;
  policyOf(project: string): Policy;
  configOf(project: string): ProjectConfig;
}

/** An approver is there to spare a person an ask, and can pass its own on. */
function withoutAsking(rule: PermissionRule): PermissionRule {
  return rule.action === 'allow' ? rule : { ...rule, action: 'deny' };
}

/** Runs as their workflows' activities read and change them. */
export class WorkflowPort implements RunRecords, SessionRecords {
  constructor(private readonly deps: WorkflowPortDeps) {}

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
      policy: this.deps.policyOf(run.project),
    };
  }

  current(fence: FencingToken): LiveRun {
    const { over, epoch } = this.view(fence);
    if (over || epoch !== fence.epoch)
      throw new HalError('superseded', `Run ${fence.runId} was stopped meanwhile.`);

    const run = this.deps.table.get(fence.runId);
    const { id, project, nodeId, goal, verify, model, sessionId, sessionNumber, adoptedSessionId } = run;
    const { permissions = [] } = this.deps.configOf(project);
    return {
      id,
      project,
      nodeId,
      goal,
      verify,
      harness: run.harness,
      model,
      contextFolder: run.contextFolder,
      permissions: run.kind === 'approval' ? permissions.map(withoutAsking) : permissions,
      role: run.roleDefinition,
      converses: run.kind === 'conversation',
      runsVerify: run.kind === 'review' && this.deps.table.find(run.parentId ?? '')?.verify !== null,
      sessionId,
      sessionNumber,
      adoptedSessionId,
    };
  }

  pointAtSession(runId: string, sessionId: string, number: number, madeWith?: Engine): void {
    const run = this.deps.table.get(runId);
    // A retry must not end a later handover, which a person may have asked for since.
    if (run.sessionNumber >= number) return;
    // A person has chosen another harness or model while this session was starting.
    const isOutdated = madeWith && (madeWith.harness !== run.harness || madeWith.model !== run.model);
    const set = {
      sessionId,
      sessionNumber: number,
      workedOn: run.nodeId,
      handover: isOutdated ? 'requested' : null,
      askedForNotes: false,
      arriving: false,
      phase: 'working',
      backoff: null,
    } as const;
    this.deps.lifecycle.change(runId, { set });
  }

  seemsBusy(sessionId: string): boolean {
    return this.deps.sessions.viewOf(sessionId).turn === null;
  }

  switchModel(runId: string, model: string): void {
    this.deps.lifecycle.change(runId, { set: { model } });
  }

  recordResume({ runId, turnId }: FencingToken, cause: string): void {
    const { table, lifecycle, events } = this.deps;
    events.record(
      runResumed,
      { ...lifecycle.subjectOf(table.get(runId)), key: `${runId}/after/${turnId}` },
      { cause },
    );
  }

  showBackoff(fence: FencingToken, detail: string): void {
    this.changeIfCurrent(fence, { set: { backoff: detail } });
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

  /** A workflow decides on a view that is a moment old. What a person or a session has done since then wins. */
  isCurrent(fence: FencingToken): boolean {
    const { over, epoch, operatorActions, session } = this.view(fence);
    return (
      !over &&
      epoch === fence.epoch &&
      operatorActions === fence.operatorActions &&
      (session?.turn?.id ?? null) === fence.turnId
    );
  }

  private changeIfCurrent(fence: FencingToken, change: Change): void {
    if (this.isCurrent(fence)) this.deps.lifecycle.change(fence.runId, change);
  }
}
