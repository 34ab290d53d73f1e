import * as z from 'zod';
import { formatUsd } from '../format.js';
import { Turn, TurnError } from '../turns.js';
import { defineEvent } from './definition.js';

export const sessionCreated = defineEvent({
  type: 'session.created',
  meaning: 'A session began.',
  data: z.object({
    parentId: z.string().nullish(),
    model: z.string().nullish(),
    attach: z.string().nullish(),
  }),
  describe: ({ parentId, model }) => (parentId ? `child of ${parentId}` : (model ?? '')),
});

export const sessionFound = defineEvent({
  type: 'session.found',
  meaning: "A person has used a session of their own in a project's directory.",
  data: z.object({ title: z.string(), updatedAt: z.string(), attach: z.string().nullable() }),
  describe: ({ title }) => title,
});

export const sessionBusy = defineEvent({
  type: 'session.busy',
  meaning: 'A turn began.',
  data: z.object({}),
});

export const sessionIdle = defineEvent({
  type: 'session.idle',
  meaning:
    'A turn ended. `turn` has its report and the prompts that it covers. A session with a role also has its `result`.',
  data: z.object({ turn: Turn.optional(), result: z.string().optional() }),
  describe: ({ turn }) => (turn ? describeTurn(turn) : ''),
});

function describeTurn({ error, interruptedBy, report }: Turn): string {
  if (error) return `ended by an error (${error.cause})`;
  if (interruptedBy) return `interrupted by ${interruptedBy === 'hal' ? 'Hal' : 'a person'}`;
  return report.summary ? `${report.status}: ${report.summary}` : report.status;
}

export const sessionTask = defineEvent({
  type: 'session.task',
  meaning: 'CURRENT_TASK.md names another task.',
  data: z.object({ currentTask: z.string().nullable() }),
  describe: (data) => data.currentTask ?? '',
});

export const sessionError = defineEvent({
  type: 'session.error',
  meaning: 'A turn failed.',
  data: TurnError,
  describe: ({ cause, message }) => `${cause}: ${message}`,
});

export const sessionRetrying = defineEvent({
  type: 'session.retrying',
  meaning: 'The harness is retrying a model call by itself. `error` is null once one has gone through.',
  data: z.object({ error: TurnError.nullable() }),
  describe: ({ error }) => (error ? `${error.cause}: ${error.message}` : 'the model answers again'),
});

export const sessionCompacted = defineEvent({
  type: 'session.compacted',
  meaning: 'The harness summarised the conversation to make room.',
  data: z.object({}),
});

const count = z.number().nonnegative();

export const Usage = z.object({
  messageId: z.string(),
  model: z.string(),
  /** `input` leaves out cached tokens, and `output` leaves out reasoning. */
  tokens: z.object({
    input: count,
    output: count,
    reasoning: count.optional(),
    cacheRead: count.optional(),
    cacheWrite: count.optional(),
  }),
  costUsd: count.nullable(),
  contextLimit: count.nullish(),
  /** The size of the context. Set when `tokens` cover a whole turn, and so do not show it. */
  contextTokens: count.optional(),
  /** The call ended before it reported its token counts, so these are the node's estimate. */
  cutOff: z.boolean().optional(),
  /** How many calls that is, if more than one. */
  calls: count.optional(),
  /** A turn's usage so far, from a harness that tells the cost only at the turn's end. */
  provisional: z.boolean().optional(),
  /** The time of a call that an adopted session made before its run. It counts towards that day, but not the run. */
  beforeRunAt: z.iso.datetime().optional(),
  /** The time of a call that is resent after a restore. It counts towards that day. */
  calledAt: z.iso.datetime().optional(),
});
export type Usage = z.infer<typeof Usage>;

export const sessionUsage = defineEvent({
  type: 'session.usage',
  meaning: 'What one message used. It replaces any earlier figure for that message.',
  data: Usage,
  describe({ model, tokens, costUsd, cutOff, provisional }) {
    const cost = costUsd ? formatUsd(costUsd, cutOff || provisional) : 'no price from the harness';
    const figures = `${tokens.input} in, ${tokens.output} out, ${cost}`;
    return `${model}: ${cutOff ? 'cut off, about ' : ''}${figures}${provisional ? ' so far' : ''}`;
  },
});

export const ToolCall = z.object({ tool: z.string(), ok: z.boolean(), title: z.string() });
export type ToolCall = z.infer<typeof ToolCall>;

export const toolExecuted = defineEvent({
  type: 'tool.execute.after',
  meaning: 'A tool call ended.',
  data: ToolCall,
  describe: ({ tool, ok, title }) => `${tool}${ok ? '' : ' (failed)'}: ${title}`,
});

export const toolCalled = defineEvent({
  type: 'tool.called',
  meaning: "A session waits for the supervisor to answer a call of one of Hal's tools.",
  data: z.object({ callId: z.string().max(100), tool: z.string(), args: z.unknown() }),
  describe: ({ tool }) => tool,
});

export const sessionEnded = defineEvent({
  type: 'session.ended',
  meaning: 'A session was stopped, with its processes.',
  data: z.object({}),
});

export const sessionLost = defineEvent({
  type: 'session.lost',
  meaning: 'A node has stopped a session whose record was damaged or missing. Its run goes on in a new one.',
  data: z.object({ number: z.number() }),
});
