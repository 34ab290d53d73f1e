// Schemas for opencode 1's messages, and their conversion to Hal's types.

import * as z from 'zod';
import { classifyProviderError } from '../../../../protocol/provider-errors/index.js';
import type { TurnError } from '../../../../protocol/turns.js';
import type { AssistantMessage, SessionEvent } from '../../port.js';
import { cutOffEvent, toolEvent } from '../../session-events.js';
import { type ContextLimits, hasTokens, Tokens, usageEvent } from '../usage.js';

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

export function isAbort(error: OpencodeError): boolean {
  return error.name === 'MessageAbortedError';
}

export function classify({ name, data }: OpencodeError, at: number): TurnError {
  const { message = name, statusCode: status, responseBody: body, responseHeaders: headers } = data ?? {};
  return classifyProviderError({ message, status, headers, body, harnessCode: name }, at);
}

function modelOf({ providerID, modelID }: AssistantInfo): string {
  return `${providerID}/${modelID}`;
}

function usageOf(info: AssistantInfo, contextLimitOf: ContextLimits): SessionEvent[] {
  if (!hasTokens(info.tokens)) return [];
  return [
    usageEvent(
      info.sessionID,
      { ...info, model: modelOf(info), calledAt: info.time.created },
      contextLimitOf,
    ),
  ];
}

function compactionOf({ id, sessionID: sessionId, summary, error, time }: AssistantInfo): SessionEvent[] {
  const isDone = summary && !error && time.completed !== undefined;
  return isDone ? [{ kind: 'compacted', sessionId, key: `compacted/${id}` }] : [];
}

export function eventsOfInfo(info: MessageInfo, contextLimitOf: ContextLimits): SessionEvent[] {
  if (info.role !== 'assistant' || info.time.completed === undefined) return [];
  return [...usageOf(info, contextLimitOf), ...compactionOf(info)];
}

/** The first part of each call that the provider began to answer. A message has several if opencode retried a broken stream. */
function answeredCalls(parts: Part[]): Part[] {
  const isContent = (part: Part | undefined): boolean =>
    ['text', 'reasoning', 'tool'].includes(part?.type ?? '');
  return parts.filter(({ type }, index) => type === 'step-start' && isContent(parts[index + 1]));
}

/** A message has only the tokens of its last call, and not those if that was cut off. */
function spendOf({ info, parts }: Message, isOver: boolean, contextLimitOf: ContextLimits): SessionEvent[] {
  if (info.role !== 'assistant') return [];
  const lastCall = parts.findLast(({ type }) => type === 'step-start');
  const told = isOver ? usageOf(info, contextLimitOf) : [];
  const cutOff = answeredCalls(parts)
    .filter((call) => call !== lastCall || (isOver && told.length === 0))
    .map((call) =>
      cutOffEvent(info.sessionID, call === lastCall ? info.id : call.id, modelOf(info), info.time.created),
    );
  return [...cutOff, ...told, ...compactionOf(info)];
}

export function isAnswering(messages: Message[]): boolean {
  const { info, parts = [] } = messages.findLast((message) => message.info.role === 'assistant') ?? {};
  return info?.time.completed === undefined && parts.some(({ type }) => type === 'step-start');
}

function toolKey(partId: string): string {
  return `tool/${partId}`;
}

/** Only the last message counts: a crash leaves an earlier one's tool `running` for ever. */
export function runningTools(messages: Message[]): string[] {
  const { parts = [] } = messages.findLast(({ info }) => info.role === 'assistant') ?? {};
  return parts.filter(({ state }) => state?.status === 'running').map(({ id }) => toolKey(id));
}

export function quietSince(messages: Message[]): number | undefined {
  const { info, parts = [] } = messages.findLast((message) => message.info.role === 'assistant') ?? {};
  return parts.some(({ type }) => type === 'tool') ? info?.time.completed : info?.time.created;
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

export function eventsOfMessages(
  messages: Message[],
  busy: boolean,
  contextLimitOf: ContextLimits,
): SessionEvent[] {
  const last = messages.findLastIndex(({ info }) => info.role === 'assistant');
  return messages.flatMap((message, index) => {
    // A crash of the harness leaves its message unfinished for ever.
    const isOver = message.info.time.completed !== undefined || index < last || !busy;
    return [...message.parts.flatMap(eventsOfPart), ...spendOf(message, isOver, contextLimitOf)];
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
  if (error) return isAbort(error) ? 'aborted' : classify(error, time.completed);
  return finish === 'tool-calls' ? 'step' : 'final';
}
