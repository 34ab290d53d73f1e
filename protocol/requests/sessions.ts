import * as z from 'zod';
import { Transcript } from '../records/account.js';
import { Price } from '../config/cost.js';
import { DEFAULT_HARNESS } from '../harnesses.js';
import { PermissionRule } from '../permissions/rules.js';
import { Role } from '../roles/role.js';
import { TurnError } from '../turns.js';
import { Grant } from './allowances.js';
import { defineRequest, forRun, nothing } from './definition.js';
import { forDiff } from './runs.js';

const forSession = forRun.extend({ sessionId: z.string() });

/** Looks at a person's session before it is adopted. */
export const examineSession = defineRequest({
  name: 'session.examine',
  args: z.object({ project: z.string(), sessionId: z.string() }),
  result: z.object({ seemsInUse: z.boolean(), dirty: z.boolean() }),
  repeatable: true,
});

/** With `adopt`, that session of a person's is taken over, and none is made. */
export const createSession = defineRequest({
  name: 'session.create',
  args: forRun.extend({
    title: z.string(),
    number: z.number().default(0),
    harness: z.string().default(DEFAULT_HARNESS),
    model: z.string().nullable(),
    permissions: z.array(PermissionRule),
    role: Role.nullable().default(null),
    /** Those of Hal's tools that it does not get. */
    withheld: z.array(z.string()).default([]),
    /** It talks with a person, so its last message is no report. */
    converses: z.boolean().default(false),
    /** It only reads, but may run the verify command, whose files are then nobody's work. */
    runsVerify: z.boolean().default(false),
    adopt: z.string().nullable(),
    allowance: Grant.default({ usd: null, lasts: true }),
    prices: z.record(z.string(), Price).default({}),
  }),
  // What it was made with: a repeat gets the first one's result, whatever it asks for.
  result: z.object({
    sessionId: z.string(),
    madeWith: z.object({ harness: z.string(), model: z.string().nullable() }).optional(),
  }),
});

/**
 * With `afterTurn`, the prompt is left out if the session has moved on from that turn. With `withNotes`, the
 * node appends the notes in .context/, which so never leave it, and `withDiff` does the same for a run's diff.
 * With `opens`, it appends where the session works, and whose files are whose.
 */
export const promptSession = defineRequest({
  name: 'session.prompt',
  args: forSession.extend({
    text: z.string(),
    afterTurn: z.string().optional(),
    opens: z.boolean().optional(),
    withNotes: z.boolean().optional(),
    withDiff: forDiff.optional(),
    anchors: z.string().optional(),
    /** If the session ends before it has read this, the next one's first prompt has it. */
    mustArrive: z.boolean().optional(),
    model: z.string().nullish(),
  }),
  result: z.object({ delivered: z.boolean() }),
});

/** Replaces what a run's sessions are to have in their context after each compaction. A prompt can bring that too. */
export const anchorRun = defineRequest({
  name: 'session.anchor',
  args: z.object({ runId: z.string(), anchors: z.string() }),
  result: nothing,
  repeatable: true,
});

/** Ends the open turn: at once, or when the tools that are running now have finished. It then counts as ended by `error`. */
export const interruptSession = defineRequest({
  name: 'session.interrupt',
  args: forSession.extend({ afterTool: z.boolean(), error: TurnError.optional() }),
  result: nothing,
  repeatable: true,
});

export const stopSession = defineRequest({ name: 'session.stop', args: forSession, result: nothing });

/** Writes notes for a stopped session, unless it was `asked` to and has finished writing its own. */
export const completeNotes = defineRequest({
  name: 'session.completeNotes',
  args: forSession.extend({ asked: z.boolean() }),
  result: z.object({ added: z.boolean() }),
});

/** `text` is the answer to a question, or the reason for a denial. The model reads it. */
export const Decision = z.object({ granted: z.boolean(), text: z.string() });
export type Decision = z.infer<typeof Decision>;

/** A person's decision counts whatever the epoch: an ask that a brake has ended is simply gone. */
export const answerAsk = defineRequest({
  name: 'session.answer',
  args: z.object({ sessionId: z.string(), askId: z.string(), decision: Decision }),
  result: nothing,
});

/** `text` is for the model. With `endsTurn`, the session makes no further model call in this turn. */
export const ToolAnswer = z.object({ ok: z.boolean(), text: z.string(), endsTurn: z.boolean().optional() });
export type ToolAnswer = z.infer<typeof ToolAnswer>;

/** Answers a `tool.called`. A call that outlives its agent is told again, and gets the same answer. */
export const answerTool = defineRequest({
  name: 'tool.answer',
  args: z.object({ callId: z.string(), answer: ToolAnswer }),
  result: nothing,
  repeatable: true,
});

/** One of the two is null. `quietMs` is the time since the last sign of life in the session or a descendant. */
export const SessionClock = z.object({
  idleMs: z.number().nullable(),
  busy: z.object({ quietMs: z.number(), toolRunning: z.boolean() }).nullable(),
});
export type SessionClock = z.infer<typeof SessionClock>;

/** Reads the session's clocks, which are the node's own. */
export const inspectSession = defineRequest({
  name: 'session.inspect',
  args: forSession,
  result: SessionClock,
  repeatable: true,
});

/** Has an idle session tell the end of its last turn once more, for a supervisor that has missed it. */
export const repeatTurnEnd = defineRequest({
  name: 'session.repeatTurnEnd',
  args: forSession,
  result: nothing,
  repeatable: true,
});

export const readTranscript = defineRequest({
  name: 'session.transcript',
  args: z.object({ project: z.string(), sessionId: z.string(), tail: z.number().int().min(1).optional() }),
  result: Transcript,
  repeatable: true,
});
