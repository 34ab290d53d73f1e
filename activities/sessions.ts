import type { Price } from '../protocol/config/cost.js';
import {
  createSession,
  type DiffArgs,
  type Grant,
  inspectSession,
  interruptSession,
  promptSession,
  repeatTurnEnd,
  type SessionClock,
} from '../protocol/requests/index.js';
import type { TurnError } from '../protocol/turns.js';
import type { FencingToken, ResumeCause } from '../protocol/temporal/index.js';
import { type LiveRun, type LiveRuns, type RunRequests, sessionOf } from './node-requests.js';

export type Engine = Pick<LiveRun, 'harness' | 'model'>;

export interface SessionRecords extends LiveRuns {
  pointAtSession(runId: string, sessionId: string, number: number, madeWith?: Engine): void;
  seemsBusy(sessionId: string): boolean;
  switchModel(runId: string, model: string): void;
  /** Logs that Hal prompted after a turn, once for that turn. */
  recordResume(fence: FencingToken, cause: string): void;
}

export interface Messages {
  /** A person's words, or null for a plain `resume`. */
  textOf(messageId: number): string | null;
  markDelivered(messageId: number): void;
}

/** What a new session may spend, and at which prices. */
export interface Terms {
  allowance: Grant;
  prices: Record<string, Price>;
}

export interface Prompts {
  init(run: LiveRun): string;
  handover(run: LiveRun): string;
  resume(run: LiveRun, cause: ResumeCause | 'requested'): string;
  feedback(run: LiveRun): string;
  /** What no compaction may take from a session. */
  anchors(run: LiveRun): string;
  /** The diff that the node is to add to the first prompt. */
  diffFor(run: LiveRun): DiffArgs | undefined;
}

export interface SessionActivities {
  /** `number` counts the run's sessions from 1. Gives the session's id. */
  startSession(fence: FencingToken, number: number): Promise<string>;
  inspectSession(fence: FencingToken): Promise<SessionClock>;
  interruptSession(fence: FencingToken, how: { afterTool: boolean; error?: TurnError }): Promise<void>;
  /** These two give false if the session had moved on from the fence's turn, and was left alone. */
  resumeSession(fence: FencingToken, cause: ResumeCause, newModel: string | null): Promise<boolean>;
  sendFeedback(fence: FencingToken): Promise<boolean>;
  deliverMessage(fence: FencingToken, messageId: number): Promise<void>;
}

export function sessionActivities(ports: {
  runs: SessionRecords;
  requests: RunRequests;
  messages: Messages;
  prompts: Prompts;
  budgets: { termsOf(runId: string): Terms };
  tools: { withheldFrom(runId: string): string[] };
}): SessionActivities {
  const { runs, requests, messages, prompts, budgets, tools } = ports;

  async function promptAfterTurn(fence: FencingToken, cause: string, text: string): Promise<boolean> {
    const run = runs.current(fence);
    const prompt = {
      sessionId: sessionOf(run),
      model: run.model,
      text,
      afterTurn: fence.turnId ?? undefined,
    };
    const { delivered } = await requests.send(fence, promptSession, `after/${fence.turnId}`, prompt);
    if (delivered) runs.recordResume(fence, cause);
    return delivered;
  }

  return {
    async startSession(fence, number) {
      const run = runs.current(fence);
      const settings = {
        title: `Hal: ${run.project}, run ${run.id}, session ${number}`,
        number,
        harness: run.harness,
        model: run.model,
        permissions: run.permissions,
        role: run.role,
        withheld: tools.withheldFrom(run.id),
        converses: run.converses,
        runsVerify: run.runsVerify,
        adopt: number === 1 ? run.adoptedSessionId : null,
        ...budgets.termsOf(run.id),
      };
      const { sessionId, madeWith } = await requests.send(
        fence,
        createSession,
        `session/${number}`,
        settings,
      );
      await requests.send(fence, promptSession, `session/${number}/init`, {
        sessionId,
        text: prompts.init(run),
        opens: true,
        withNotes: number > 1,
        withDiff: prompts.diffFor(run),
        anchors: prompts.anchors(run),
      });
      runs.pointAtSession(run.id, sessionId, number, madeWith);
      return sessionId;
    },

    async inspectSession(fence) {
      const sessionId = sessionOf(runs.current(fence));
      const clock = await requests.send(fence, inspectSession, 'inspect', { sessionId });
      // An answer follows the events before it, so the end of the turn was lost.
      if (clock.idleMs !== null && runs.seemsBusy(sessionId))
        await requests.send(fence, repeatTurnEnd, 'repeat-turn-end', { sessionId });
      return clock;
    },

    async interruptSession(fence, { afterTool, error }) {
      const step = afterTool ? 'interrupt-after-tool' : 'interrupt';
      await requests.send(fence, interruptSession, step, {
        sessionId: sessionOf(runs.current(fence)),
        afterTool,
        error,
      });
    },

    async resumeSession(fence, cause, newModel) {
      if (newModel !== null) runs.switchModel(runs.current(fence).id, newModel);
      return promptAfterTurn(fence, cause, prompts.resume(runs.current(fence), cause));
    },

    async sendFeedback(fence) {
      return promptAfterTurn(fence, 'check_failed', prompts.feedback(runs.current(fence)));
    },

    async deliverMessage(fence, messageId) {
      const run = runs.current(fence);
      const written = messages.textOf(messageId);
      // A message whose result was lost before a handover is in no first prompt, and must reach the new session too.
      await requests.send(fence, promptSession, `session/${run.sessionNumber}/message/${messageId}`, {
        sessionId: sessionOf(run),
        model: run.model,
        text: written ?? prompts.resume(run, 'requested'),
        mustArrive: written !== null,
        anchors: prompts.anchors(run),
      });
      messages.markDelivered(messageId);
    },
  };
}
