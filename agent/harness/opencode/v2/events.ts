import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { pause } from '../../../../platform/waiting.js';
import type { HarnessEvent } from '../../port.js';
import { createdEvent, retryEvent } from '../../session-events.js';
import type { ContextLimits } from '../usage.js';
import type { OpencodeApi } from './api.js';
import {
  eventOfTool,
  eventsOfStep,
  failureOf,
  ModelName,
  OpencodeError,
  StepUsage,
  ToolInput,
  toolKey,
  ToolResult,
} from './messages.js';

const RESUBSCRIBE_MS = 250;

function frame<const Types extends string, Shape extends z.ZodRawShape>(
  types: Types[],
  data: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Types>; data: z.ZodObject<Shape> }> {
  return z.object({ type: z.literal(types), data: z.object(data) });
}

const ofSession = { sessionID: z.string() };
const ofStep = { ...ofSession, assistantMessageID: z.string() };
const ofCall = { ...ofStep, id: z.string() };

const Frame = z.discriminatedUnion('type', [
  frame(['server.connected'], {}),
  frame(['session.created'], { ...ofSession, parentID: z.string().optional() }),
  frame(['session.execution.started'], ofSession),
  frame(
    ['session.execution.succeeded', 'session.execution.failed', 'session.execution.interrupted'],
    ofSession,
  ),
  frame(['session.retry.scheduled'], { ...ofSession, at: z.number(), error: OpencodeError }),
  frame(['session.step.started'], { ...ofStep, model: ModelName, started: z.number().default(Date.now) }),
  frame(['session.step.ended', 'session.step.failed'], { ...ofStep, ...StepUsage.shape }),
  frame(['session.tool.input.started'], { ...ofCall, name: z.string() }),
  frame(['session.tool.called'], { ...ofCall, input: ToolInput }),
  frame(['session.tool.success', 'session.tool.failed'], { ...ofCall, ...ToolResult.shape }),
  frame(['session.compaction.ended', 'session.compaction.failed'], ofSession),
  frame(
    [
      'session.text.delta',
      'session.reasoning.delta',
      'session.tool.input.delta',
      'session.tool.progress',
      'session.compaction.delta',
    ],
    ofSession,
  ),
  frame(['permission.asked', 'permission.replied', 'form.replied', 'form.cancelled'], ofSession),
  frame(['form.created'], { form: z.object(ofSession) }),
]);

/** Compaction frames have no message id, so the connection has to fetch the message. */
export type Translated = HarnessEvent | { kind: 'compaction'; sessionId: string };

/** Translates opencode's frames into harness events. Steps that began before the stream are left to `history`. */
export class FrameTranslator {
  private readonly steps = new Map<string, { model: string; calledAt: number }>();
  private readonly calls = new Map<string, { name: string; input: Record<string, unknown> }>();

  constructor(private readonly contextLimitOf: ContextLimits) {}

  translate(received: unknown): Translated[] {
    const parsed = Frame.safeParse(received);
    if (!parsed.success) return [];
    const { type, data } = parsed.data;
    if (type === 'server.connected') return [{ kind: 'connected' }];
    if (type === 'form.created') return [{ kind: 'asks', sessionId: data.form.sessionID }];

    const sessionId = data.sessionID;
    switch (type) {
      case 'session.created':
        return [createdEvent({ id: sessionId, parentID: data.parentID })];
      case 'session.execution.started':
      case 'session.execution.succeeded':
      case 'session.execution.failed':
      case 'session.execution.interrupted':
        return [{ kind: 'status', sessionId, busy: type === 'session.execution.started' }];
      case 'session.retry.scheduled':
        return [retryEvent(sessionId, failureOf(data.error), data.at)];
      case 'session.step.started':
        this.steps.set(data.assistantMessageID, { model: data.model, calledAt: data.started });
        return [];
      case 'session.step.ended':
      case 'session.step.failed': {
        const step = take(this.steps, data.assistantMessageID);
        return step
          ? eventsOfStep(sessionId, { ...data, ...step, id: data.assistantMessageID }, this.contextLimitOf)
          : [];
      }
      case 'session.tool.input.started':
        this.calls.set(toolKey(data.assistantMessageID, data.id), { name: data.name, input: {} });
        return [{ kind: 'output', sessionId }];
      case 'session.tool.called':
        Object.assign(this.calls.get(toolKey(data.assistantMessageID, data.id)) ?? {}, { input: data.input });
        return [];
      case 'session.tool.success':
      case 'session.tool.failed': {
        const key = toolKey(data.assistantMessageID, data.id);
        const call = take(this.calls, key);
        return call ? [eventOfTool(sessionId, key, call.name, { ...data, input: call.input })] : [];
      }
      case 'session.compaction.ended':
      case 'session.compaction.failed':
        return [{ kind: 'compaction', sessionId }];
      default:
        return [{ kind: type.startsWith('session.') ? 'output' : 'asks', sessionId }];
    }
  }
}

function take<Value>(map: Map<string, Value>, key: string): Value | undefined {
  const value = map.get(key);
  map.delete(key);
  return value;
}

/** Follows the event stream until that process is gone. The stream has no replay. */
export async function followFrames(api: OpencodeApi, onFrame: (frame: unknown) => void): Promise<void> {
  const { gone } = api.process;
  while (!gone.aborted) {
    const parser = createParser({ onEvent: ({ data }) => onFrame(JSON.parse(data)) });
    try {
      const { body } = await api.openEvents();
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
    } catch {
      // The next stream begins with `server.connected`, which triggers a read of what was missed.
    }
    await pause(RESUBSCRIBE_MS, gone);
  }
}
