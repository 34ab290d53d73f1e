import * as z from 'zod';
import { pause } from '../../../../platform/waiting.js';
import type { HarnessEvent } from '../../port.js';
import { createdEvent, retryEvent } from '../../session-events.js';
import type { ContextLimits } from '../usage.js';
import type { OpencodeApi } from './api.js';
import {
  classify,
  eventsOfInfo,
  eventsOfPart,
  isAbort,
  MessageInfo,
  OpencodeError,
  Part,
  SessionInfo,
} from './messages.js';

const RESUBSCRIBE_MS = 250;
const ASK_EVENTS = [
  'permission.asked',
  'permission.replied',
  'question.asked',
  'question.replied',
  'question.rejected',
] as const;

function payload<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  properties: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type>; properties: z.ZodObject<Shape> }> {
  return z.object({ type: z.literal(type), properties: z.object(properties) });
}

const Frame = z.object({
  payload: z.discriminatedUnion('type', [
    payload('server.connected', {}),
    payload('session.created', { info: SessionInfo }),
    payload('session.status', {
      sessionID: z.string(),
      status: z.object({ type: z.string(), message: z.string().optional(), next: z.number().optional() }),
    }),
    payload('message.part.delta', { sessionID: z.string() }),
    z.object({ type: z.enum(ASK_EVENTS), properties: z.object({ sessionID: z.string() }) }),
    payload('session.error', { sessionID: z.string(), error: OpencodeError }),
    payload('message.updated', { info: MessageInfo }),
    payload('message.part.updated', { part: Part }),
  ]),
});

/** Most frames are irrelevant to Hal, and give no event. */
export function translateFrame(frame: unknown, contextLimitOf: ContextLimits): HarnessEvent[] {
  const parsed = Frame.safeParse(frame);
  if (!parsed.success) return [];

  const { type, properties } = parsed.data.payload;
  switch (type) {
    case 'server.connected':
      return [{ kind: 'connected' }];
    case 'session.created':
      return [createdEvent(properties.info)];
    case 'session.status':
      return [statusEvent(properties.sessionID, properties.status)];
    case 'session.error':
      return failureEvents(properties.sessionID, properties.error);
    case 'message.updated':
      return eventsOfInfo(properties.info, contextLimitOf);
    case 'message.part.updated':
      return [...outputOf(properties.part), ...eventsOfPart(properties.part)];
    case 'message.part.delta':
      return [{ kind: 'output', sessionId: properties.sessionID }];
    default:
      return [{ kind: 'asks', sessionId: properties.sessionID }];
  }
}

function statusEvent(
  sessionId: string,
  { type, message = '', next = 0 }: { type: string; message?: string; next?: number },
): HarnessEvent {
  if (type !== 'retry') return { kind: 'status', sessionId, busy: type !== 'idle' };
  return retryEvent(sessionId, { message }, next);
}

function failureEvents(sessionId: string, failure: OpencodeError): HarnessEvent[] {
  if (isAbort(failure)) return [];
  const error = classify(failure, Date.now());
  // opencode would compact a session whose provider only throttles it.
  const isMisread = failure.name === 'ContextOverflowError' && error.cause !== 'context_overflow';
  return [{ kind: isMisread ? 'refusal' : 'failure', sessionId, error }];
}

/** Only tool parts count as output: a text part may be the prompt, and the model's text comes as deltas. */
function outputOf({ type, sessionID }: Part): HarnessEvent[] {
  return type === 'tool' ? [{ kind: 'output', sessionId: sessionID }] : [];
}

/** Follows opencode's event stream until that process is gone. The stream has no replay. */
export async function followFrames(
  { client, process: { gone } }: OpencodeApi,
  onFrame: (frame: unknown) => void,
): Promise<void> {
  while (!gone.aborted) {
    const { stream } = await client.global.event({ sseMaxRetryAttempts: 1 });
    for await (const frame of stream) onFrame(frame);
    await pause(RESUBSCRIBE_MS, gone);
  }
}
