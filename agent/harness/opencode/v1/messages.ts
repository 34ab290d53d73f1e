// Schemas for opencode 1's messages, and their conversion to Hal's types.

import * as z from 'zod';
import { classifyProviderError, retryAfterMs } from '../../../../protocol/provider-errors.js';
import { oneLine } from '../../../../protocol/text.js';
import type { TurnError } from '../../../../protocol/turns.js';
import type { AssistantMessage, SessionEvent } from '../../port.js';
import { cutOffEvent, toolEvent } from '../../session-events.js';
import { type ContextLimits, Tokens, usageEvent } from '../usage.js';

export const OpencodeError = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string(),
      statusCode: z.number(),
      responseBody: z.string(),
      responseHeaders: z.record(z.string(), z.string()),
    })
    .partial()
    .optional(),
});
export type OpencodeError = z.infer<typeof OpencodeError>;

const common = {
  id: z.string(),
  sessionID: z.string(),
  time: z.object({ created: z.number(), completed: z.number().optional() }),
};

const AssistantInfo = z.object({
  ...common,
  role: z.literal('assistant'),
  parentID: z.string(),
  providerID: z.string(),
  modelID: z.string(),
  finish: z.string().optional(),
  summary: z.boolean().optional(),
  error: OpencodeError.optional(),
  cost: z.number(),
  tokens: Tokens,
});
type AssistantInfo = z.infer<typeof AssistantInfo>;

export const MessageInfo = z.discriminatedUnion('role', [
  AssistantInfo,
  z.object({ ...common, role: z.literal('user') }),
]);
export type MessageInfo = z.infer<typeof MessageInfo>;

export const Part = z.object({
  id: z.string(),
  sessionID: z.string(),
  type: z.string(),
  text: z.string().optional(),
  tool: z.string().optional(),
  state: z
    .object({
      status: z.string(),
      title: z.string().optional(),
      input: z.unknown().optional(),
      output: z.string().optional(),
      error: z.string().optional(),
      metadata: z.looseObject({}).optional(),
    })
    .optional(),
});
export type Part = z.infer<typeof Part>;

export const Message = z.object({ info: MessageInfo, parts: z.array(Part) });
export type Message = z.infer<typeof Message>;

export const SessionInfo = z.object({
  id: z.string(),
  parentID: z.string().optional(),
  metadata: z.looseObject({}).optional(),
});
export type SessionInfo = z.infer<typeof SessionInfo>;

const CAUSE_BY_NAME = new Map<string, TurnError['cause']>([
  ['ContextOverflowError', 'context_overflow'],
  ['ProviderAuthError', 'auth'],
]);

export function isAbort(error: OpencodeError): boolean {
  return error.name === 'MessageAbortedError';
}

export function classify({ name, data }: OpencodeError): TurnError {
  const { message = name, statusCode: status, responseBody: body, responseHeaders } = data ?? {};
  const cause = CAUSE_BY_NAME.get(name) ?? classifyProviderError({ message, status, body });
  return {
    cause,
    message: oneLine(message, 300),
    retryAfterMs: retryAfterMs(responseHeaders?.['retry-after'], Date.now()),
  };
}

function cutOff({ id, sessionID, providerID, modelID, time }: AssistantInfo): SessionEvent {
  return cutOffEvent(sessionID, id, `${providerID}/${modelID}`, time.created);
}

export function eventsOfInfo(info: MessageInfo, contextLimitOf: ContextLimits): SessionEvent[] {
  if (info.role !== 'assistant' || info.time.completed === undefined) return [];

  const { id, sessionID: sessionId, tokens } = info;
  const model = `${info.providerID}/${info.modelID}`;
  const { input, output, reasoning, cache } = tokens;
  const events: SessionEvent[] = [];

  if (input + output + reasoning + cache.read + cache.write > 0) {
    events.push(usageEvent(sessionId, { ...info, model, calledAt: info.time.created }, contextLimitOf));
  } else if (info.error && isAbort(info.error)) {
    events.push(cutOff(info));
  }
  if (info.summary && !info.error) events.push({ kind: 'compacted', sessionId, key: `compacted/${id}` });
  return events;
}

function toolKey(partId: string): string {
  return `tool/${partId}`;
}

/** Only the last message counts: a crash leaves an earlier one's tool `running` for ever. */
export function runningTools(messages: Message[]): string[] {
  const { parts = [] } = messages.findLast(({ info }) => info.role === 'assistant') ?? {};
  return parts.filter(({ state }) => state?.status === 'running').map(({ id }) => toolKey(id));
}

export function eventsOfPart({ id, sessionID, tool, state }: Part): SessionEvent[] {
  if (!tool || !state || !['completed', 'error'].includes(state.status)) return [];

  // A shell command that fails still counts as completed.
  const exit = state.metadata?.exit;
  const ok = state.status === 'completed' && (exit === undefined || exit === 0);
  const { input, output, error } = state;
  return [
    toolEvent(sessionID, toolKey(id), {
      tool,
      ok,
      title: state.title || error || '',
      input,
      output: output ?? error,
    }),
  ];
}

export function eventsOfMessages(messages: Message[], contextLimitOf: ContextLimits): SessionEvent[] {
  const last = messages.findLastIndex(({ info }) => info.role === 'assistant');
  return messages.flatMap(({ info, parts }, index) => {
    // A crash of the harness leaves its message unfinished for ever.
    const isAbandoned = info.role === 'assistant' && info.time.completed === undefined && index < last;
    return [
      ...parts.flatMap(eventsOfPart),
      ...(isAbandoned ? [cutOff(info)] : eventsOfInfo(info, contextLimitOf)),
    ];
  });
}

export function lastAnswer(messages: Message[]): (AssistantMessage & { promptId: string }) | null {
  const { info, parts = [] } = messages.findLast((message) => message.info.role === 'assistant') ?? {};
  if (info?.role !== 'assistant') return null;

  const text = parts.flatMap((part) => (part.type === 'text' ? (part.text ?? []) : [])).join('\n');
  return { id: info.id, promptId: info.parentID, text, end: endOf(info) };
}

function endOf({ time, error, finish }: AssistantInfo): AssistantMessage['end'] {
  if (time.completed === undefined) return 'partial';
  if (error) return isAbort(error) ? 'aborted' : classify(error);
  return finish === 'tool-calls' ? 'step' : 'final';
}
