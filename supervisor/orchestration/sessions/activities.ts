import type { SessionActivities } from '../../../activities/index.js';
import { runResumed } from '../../../protocol/events/index.js';
import type { PermissionRule } from '../../../protocol/permissions/rules.js';
import {
  createSession,
  inspectSession,
  interruptSession,
  promptSession,
  repeatTurnEnd,
} from '../../../protocol/requests/index.js';
import type { FencingToken } from '../../../protocol/temporal/index.js';
import { sessionIdOf, type SessionTools, type StoredRun } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import type { Engine } from '../handover/engine.js';
import type { Prompts } from './prompts.js';

/** An approver is there to spare a person an ask, and can pass its own on. */
function withoutAsking(rule: PermissionRule): PermissionRule {
  return rule.action === 'allow' ? rule : { ...rule, action: 'deny' };
}

/** The steps that start a run's sessions, look at them and prompt them. */
export function sessionActivities(
  { runs, sessions, budgets, reviews, usageGate }: OrchestrationServices,
  prompts: Prompts,
  tools: SessionTools,
): SessionActivities {
  const { table, lifecycle, messages, port } = runs;

  /** The run as it is to be prompted. A turn that is under way has passed the usage limits already. */
  function admitted(fence: FencingToken): StoredRun {
    const run = port.current(fence);
    return run.sessionId !== null && sessions.viewOf(run.sessionId).turn === null
      ? run
      : usageGate.admit(run.id);
  }

  /** Gives false if the session has moved on from the fence's turn. */
  async function promptAfterTurn(fence: FencingToken, cause: string, text: string): Promise<boolean> {
    const [run, step] = [admitted(fence), `after/${fence.turnId}`];
    const afterTurn = fence.turnId ?? undefined;
    const prompt = { sessionId: sessionIdOf(run), model: run.model, text, afterTurn };
    const { delivered } = await port.request(fence, promptSession, step, prompt);
    if (delivered) lifecycle.record(run, runResumed, { cause }, `${run.id}/${step}`);
    return delivered;
  }

  function pointAtSession(run: StoredRun, sessionId: string, sessionNumber: number, madeWith?: Engine): void {
    // A retry must not end a later handover, which a person may have asked for since.
    if (run.sessionNumber >= sessionNumber) return;
    // A person has chosen another harness or model while this session was starting.
    const isOutdated = madeWith && (madeWith.harness !== run.harness || madeWith.model !== run.model);
    const handover = isOutdated ? 'requested' : null;
    const fresh = { askedForNotes: false, arriving: false, phase: 'working', backoff: null } as const;
    lifecycle.change(run.id, { set: { ...fresh, sessionId, sessionNumber, workedOn: run.nodeId, handover } });
  }

  return {
    async startSession(fence, number) {
      const run = usageGate.admit(port.current(fence).id);
      const { permissions = [] } = runs.configOf(run.project);
      const { sessionId, madeWith } = await port.request(fence, createSession, `session/${number}`, {
        title: `Hal: ${run.project}, run ${run.id}, session ${number}`,
        number,
        harness: run.harness,
        model: run.model,
        permissions: run.kind === 'approval' ? permissions.map(withoutAsking) : permissions,
        role: run.roleDefinition,
        withheld: tools.withheldFrom(run.id),
        converses: run.kind === 'conversation',
        runsVerify: run.kind === 'review' && table.find(run.parentId ?? '')?.verify !== null,
        adopt: number === 1 ? run.adoptedSessionId : null,
        ...budgets.termsOf(run.id),
      });
      await port.request(fence, promptSession, `session/${number}/init`, {
        sessionId,
        text: prompts.init(run),
        opens: true,
        withNotes: number > 1,
        withDiff: reviews.reviewers.diffFor(run.id),
        anchors: prompts.anchors(run.id),
      });
      pointAtSession(table.get(run.id), sessionId, number, madeWith);
      return sessionId;
    },

    async inspectSession(fence) {
      const sessionId = sessionIdOf(port.current(fence));
      const clock = await port.request(fence, inspectSession, 'inspect', { sessionId });
      // An answer follows the events before it, so the end of the turn was lost.
      if (clock.idleMs !== null && sessions.viewOf(sessionId).turn === null)
        await port.request(fence, repeatTurnEnd, 'repeat-turn-end', { sessionId });
      return clock;
    },

    async interruptSession(fence, how) {
      const step = how.afterTool ? 'interrupt-after-tool' : 'interrupt';
      await port.request(fence, interruptSession, step, {
        ...how,
        sessionId: sessionIdOf(port.current(fence)),
      });
    },

    async resumeSession(fence, cause, model) {
      if (model !== null)
        lifecycle.switchModel(port.current(fence), model, `Its model has failed (${cause}).`);
      return promptAfterTurn(fence, cause, prompts.resume(port.current(fence), cause));
    },

    sendFeedback: async (fence) =>
      promptAfterTurn(fence, 'check_failed', prompts.feedback(port.current(fence))),

    async deliverMessage(fence, messageId) {
      const [run, written] = [admitted(fence), messages.textOf(messageId)];
      // A message whose result was lost before a handover is in no first prompt, and must reach the new session too.
      await port.request(fence, promptSession, `session/${run.sessionNumber}/message/${messageId}`, {
        sessionId: sessionIdOf(run),
        model: run.model,
        text: written ?? prompts.resume(run, 'requested'),
        mustArrive: written !== null,
        anchors: prompts.anchors(run.id),
      });
      messages.markDelivered(messageId);
    },
  };
}
