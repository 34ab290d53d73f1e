import type { Engine, LiveRun, RunRecords, SessionRecords } from '../../activities/index.js';
import type { ProjectConfig } from '../../protocol/config/supervisor.js';
import { HalError } from '../../protocol/errors.js';
import { runResumed } from '../../protocol/events/index.js';
import type { PermissionRule } from '../../protocol/permissions/rules.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import {
  type FencingToken,
  type Hold,
  type Policy,
  type Reason,
  type RunHandle,
  type RunView,
  STEERING_ADVICE,
} from '../../protocol/workflows/index.js';
import type { EventLog, Hooks, WorkflowRegistry } from '../core/index.js';
import type { Jobs, NodeTable, Sessions } from '../nodes/index.js';
import { modelsOn } from './harness.js';
import { viewRead } from './hooks.js';
import { type Change, type Lifecycle, PERSON_HOLD } from './lifecycle.js';
import type { RunMessages } from './messages.js';
import { returnsTo, roleOf } from './row.js';
import type { RunTable } from './table.js';

export interface WorkflowPortDeps {
  hooks: Hooks;
  table: RunTable;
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
    const view = this.view(handle);
    this.deps.hooks.call(viewRead, handle.runId, view.version);
    return view;
  }

  private view({ runId, generation }: RunHandle): RunView {
    const { table, sessions, messages } = this.deps;
    const run = table.find(runId);
    if (!run)
      throw new HalError(
        'unknown_target',
        `This supervisor has no run ${runId}.`,
        'Give each supervisor its own namespace.',
      );

    const { fallback_model = null } = modelsOn(run.harness, this.deps.configOf(run.project));
    return {
      version: run.version,
      state: run.state,
      node: this.deps.nodes.get(run.node_id)?.name ?? '',
      over: this.deps.registry.standing({ key: runId, generation }).over,
      epoch: run.epoch,
      touches: run.touches,
      holds: table.holdsOf(runId),
      baseTree: run.base_tree,
      readOnly: !keepsNotes(roleOf(run)),
      session:
        run.session_id === null ? null : { ...sessions.viewOf(run.session_id), number: run.session_number },
      handover: run.handover && { cause: run.handover, askedForNotes: run.asked_for_notes === 1 },
      move: run.move_to === null ? (run.arriving ? 'arriving' : null) : 'leaving',
      checksOnly: run.checks_only === 1 && run.session_id === null,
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
    const { id, project, node_id, goal, verify, model, session_id, session_number, adopted_session_id } = run;
    const { permissions = [] } = this.deps.configOf(project);
    return {
      id,
      project,
      nodeId: node_id,
      goal,
      verify,
      harness: run.harness,
      model,
      background: run.background,
      contextFolder: run.context_folder,
      permissions: run.duty === 'approval' ? permissions.map(withoutAsking) : permissions,
      role: roleOf(run),
      converses: run.duty === 'conversation',
      runsVerify: run.duty === 'review' && this.deps.table.find(run.parent_id ?? '')?.verify !== null,
      sessionId: session_id,
      sessionNumber: session_number,
      adoptedSessionId: adopted_session_id,
    };
  }

  pointAtSession(runId: string, sessionId: string, number: number, madeWith?: Engine): void {
    const run = this.deps.table.get(runId);
    // A retry must not end a later handover, which a person may have asked for since.
    if (run.session_number >= number) return;
    // A person has chosen another harness or model while this session was starting.
    const isOutdated = madeWith && (madeWith.harness !== run.harness || madeWith.model !== run.model);
    const set = {
      session_id: sessionId,
      session_number: number,
      worked_on: run.node_id,
      handover: isOutdated ? 'requested' : null,
      asked_for_notes: 0,
      arriving: 0,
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

  showVerifying(fence: FencingToken): void {
    if (this.deps.table.get(fence.runId).phase !== 'verifying')
      this.changeIfCurrent(fence, { set: { phase: 'verifying' } });
  }

  /** A delegated run fails instead, so that its parent hears why and can go another way. */
  holdForPerson(fence: FencingToken, hold: Hold, news?: string): void {
    if (hold.state === 'waiting' && returnsTo(this.deps.table.get(fence.runId)))
      return this.fail(fence, hold.reason, hold.detail.replace(STEERING_ADVICE, '').trim(), news);
    this.changeIfCurrent(fence, { set: { backoff: null }, holds: { [PERSON_HOLD]: hold }, news });
  }

  fail(fence: FencingToken, reason: Reason, detail: string, news?: string): void {
    this.changeIfCurrent(fence, { end: { state: 'failed', reason, detail }, news });
  }

  /** A message that is still to be delivered, or a job that is still to end, is more work. */
  finish(fence: FencingToken, change: Change): void {
    const view = this.view(fence);
    if (!view.message && !view.awaitsJob) this.changeIfCurrent(fence, change);
  }

  /** A workflow decides on a view that is a moment old. What a person or a session has done since then wins. */
  isCurrent(fence: FencingToken): boolean {
    const { over, epoch, touches, session } = this.view(fence);
    return (
      !over &&
      epoch === fence.epoch &&
      touches === fence.touches &&
      (session?.turn?.id ?? null) === fence.turnId
    );
  }

  private changeIfCurrent(fence: FencingToken, change: Change): void {
    if (this.isCurrent(fence)) this.deps.lifecycle.change(fence.runId, change);
  }
}
