// Schemas for opencode 2's messages, and their conversion to Hal's types.

import * as z from 'zod';
import { classifyProviderError, type ProviderFailure } from '../../../../protocol/provider-errors/index.js';
import type { TranscriptEntry } from '../../../../protocol/turns.js';
import type { AssistantMessage, SessionEvent } from '../../port.js';
import { cutOffEvent, toolEvent } from '../../session-events.js';
import { callStatusOf } from '../call-status.js';
import { type ContextLimits, hasTokens, Tokens, usageEvent } from '../usage.js';
import type { CallProgress } from '../wind-down.js';

export const OpencodeError = z.object({
  type: z.string(),
  message: z.string().default(''),
  status: z.number().optional(),
  retryAfterMs: z.number().optional(),
  response: z.object({ body: z.string().optional() }).optional(),
});
type OpencodeError = z.infer<typeof OpencodeError>;

export const ModelName = z
  .object({ providerID: z.string(), id: z.string() })
  .transform(({ providerID, id }) => `${providerID}/${id}`);

export const StepUsage = z.object({
  cost: z.number().optional(),
  tokens: Tokens.optional(),
  error: OpencodeError.optional(),
});

export const ToolResult = z.object({
  content: z.array(z.object({ text: z.string().default('') })).default([]),
  error: OpencodeError.optional(),
  metadata: z.looseObject({}).default({}),
});

/** The input is a string while it streams, and then reads as empty. */
export const ToolInput = z.record(z.string(), z.unknown()).catch({});

const ToolPart = z.object({
  type: z.literal('tool'),
  id: z.string(),
  name: z.string(),
  state: ToolResult.extend({ status: z.string(), input: ToolInput }),
});
type ToolPart = z.infer<typeof ToolPart>;

/** One schema for all message types, so that an unknown type is skipped and not an error. */
export const Message = StepUsage.extend({
  id: z.string(),
  type: z.string(),
  time: z.object({ created: z.number(), streamed: z.number().optional(), completed: z.number().optional() }),
  model: ModelName.optional(),
  text: z.string().optional(),
  content: z
    .array(z.union([ToolPart, z.object({ type: z.string(), text: z.string().optional() })]))
    .catch([]),
  finish: z.string().optional(),
  /** Set while opencode waits to try the call again. */
  retry: z.looseObject({}).optional(),
  /** Of a compaction. */
  status: z.string().optional(),
  /** Of the `idle` that ends a turn. */
  outcome: z.string().optional(),
});
export type Message = z.infer<typeof Message>;

export const SessionInfo = z.object({
  id: z.string(),
  parentID: z.string().optional(),
  title: z.string().default(''),
  model: ModelName.optional(),
  metadata: z.looseObject({}).optional(),
  location: z.object({ directory: z.string() }),
  time: z.object({ updated: z.number() }),
});

export function failureOf({ type, message, status, retryAfterMs, response }: OpencodeError): ProviderFailure {
  return { message: message || type, status, body: response?.body, harnessCode: type, retryAfterMs };
}

export function toolPartsOf({ content }: Message): ToolPart[] {
  return content.filter((part) => 'state' in part);
}

export interface Step extends z.infer<typeof StepUsage> {
  id: string;
  model: string;
  calledAt: number;
}

/** The usage of a finished model call. */
export function eventsOfStep(sessionId: string, step: Step, contextLimitOf: ContextLimits): SessionEvent[] {
  const { tokens, cost = null } = step;
  return tokens && hasTokens(tokens)
    ? [usageEvent(sessionId, { ...step, tokens, cost }, contextLimitOf)]
    : [];
}

/** A provider may give every call the same id. */
export function toolKey(messageId: string, callId: string): string {
  return `tool/${messageId}/${callId}`;
}

function titleOf(input: Record<string, unknown>): string {
  const named = [input.command, input.description, input.pattern, input.path].find(
    (value) => typeof value === 'string',
  );
  return named ?? JSON.stringify(input);
}

function outputOf({ content, error }: z.infer<typeof ToolResult>): string {
  return error?.message ?? content.map(({ text }) => text).join('\n');
}

export function eventOfTool(
  sessionId: string,
  key: string,
  tool: string,
  state: z.infer<typeof ToolResult> & { input: Record<string, unknown> },
): SessionEvent {
  // A shell command that fails still counts as completed.
  const { exit = 0 } = state.metadata;
  const { input, error } = state;
  const title = error?.message ?? titleOf(input);
  return toolEvent(sessionId, key, { tool, ok: !error && exit === 0, title, input, output: outputOf(state) });
}

export function eventsOfMessages(
  sessionId: string,
  messages: Message[],
  busy: boolean,
  contextLimitOf: ContextLimits,
): SessionEvent[] {
  const last = messages.findLastIndex(({ type }) => type === 'assistant');
  return messages.flatMap((message, index): SessionEvent[] => {
    const { id, type, time, model = '', status } = message;
    const spent = (): SessionEvent[] =>
      eventsOfStep(sessionId, { ...message, model, calledAt: time.created }, contextLimitOf);
    if (type === 'compaction') {
      const isOver = status !== 'running' || index < last || !busy;
      const wasAnswered = isOver && (status !== 'failed' || message.error?.type === 'aborted');
      const told = spent();
      const usage =
        told.length === 0 && wasAnswered ? [cutOffEvent(sessionId, id, model, time.created)] : told;
      return status === 'completed'
        ? [...usage, { kind: 'compacted', sessionId, key: `compacted/${id}` }]
        : usage;
    }
    if (type !== 'assistant') return [];

    const tools = toolPartsOf(message)
      .filter(({ state }) => ['completed', 'error'].includes(state.status))
      .map((part) => eventOfTool(sessionId, toolKey(id, part.id), part.name, part.state));
    // A crash of the harness leaves its message unfinished for ever.
    if (time.completed === undefined && index === last && busy) return tools;
    const told = spent();
    const isCutOff = told.length === 0 && message.content.length > 0;
    return [...tools, ...(isCutOff ? [cutOffEvent(sessionId, id, model, time.created)] : told)];
  });
}

/** opencode 2 keeps a call's tokens through an interrupt once its stream has ended. */
export function progressOf(answer: Message | undefined): CallProgress {
  if (!answer || answer.time.completed !== undefined) return 'silent';
  if (answer.time.streamed !== undefined || answer.retry) return 'settled';
  return answer.content.length > 0 ? 'answering' : 'silent';
}

export function runningTools(answer: Message | undefined): string[] {
  if (!answer) return [];
  return toolPartsOf(answer).flatMap(({ id, state }) =>
    state.status === 'running' ? toolKey(answer.id, id) : [],
  );
}

export function quietSince(answer: Message | undefined): number | undefined {
  return answer && toolPartsOf(answer).length > 0 ? answer.time.completed : answer?.time.created;
}

/** `idle` is the latest end-of-turn message. Only it shows a failure or interrupt between two model calls. */
export function answerOf(latest: Message | undefined, idle: Message | undefined): AssistantMessage | null {
  const text =
    latest?.content
      .flatMap((part) => (part.type === 'text' && 'text' in part ? (part.text ?? []) : []))
      .join('\n') ?? '';
  const isLater = idle && idle.time.created >= (latest?.time.created ?? 0);
  if (isLater && idle.outcome !== 'succeeded')
    return {
      id: idle.id,
      text,
      end: idle.error ? classifyProviderError(failureOf(idle.error), idle.time.created) : 'aborted',
    };
  return latest ? { id: latest.id, text, end: endOf(latest) } : null;
}

function endOf({ time, error, finish }: Message): AssistantMessage['end'] {
  if (time.completed === undefined) return 'partial';
  if (error)
    return error.type === 'aborted' ? 'aborted' : classifyProviderError(failureOf(error), time.completed);
  return finish === 'tool-calls' ? 'step' : 'final';
}

export function entriesOf({ type, time, text, content }: Message): TranscriptEntry[] {
  const at = new Date(time.created).toISOString();
  if (type === 'user' || type === 'synthetic') return text ? [{ at, role: 'user', text }] : [];
  if (type !== 'assistant') return [];

  return content.flatMap((part): TranscriptEntry[] => {
    if (!('state' in part))
      return part.type === 'text' && part.text?.trim() ? [{ at, role: 'assistant', text: part.text }] : [];
    const result = outputOf(part.state) || `(${part.state.status})`;
    const call = `${part.name} ${titleOf(part.state.input)}\n${result}`.trimEnd();
    return [{ at, role: 'tool', text: call, status: callStatusOf(part.state) }];
  });
}
