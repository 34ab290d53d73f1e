import * as z from 'zod';
import { Transcript } from '../records/work.js';
import { Pricing } from '../config/cost.js';
import { DEFAULT_HARNESS } from '../harnesses.js';
import { PermissionRule } from '../permissions/rules.js';
import { Role } from '../roles/role.js';
import { TurnError } from '../turns.js';
import { Grant } from './allowances.js';
import { defineRequest, forRun, emptyObject } from './definition.js';
import { forDiff } from './runs.js';

const forSession = forRun.extend({ sessionId: z.string() });

/** Looks at a person's session before it is adopted. */
export const examineSession = defineRequest({
  name: 'session.examine',
  args: z.object({ project: z.string(), sessionId: z.string() }),
  result: z.object({ seemsInUse: z.boolean(), dirty: z.boolean() }),
  repeatable: true,
});

/** With `adopt`, takes over that session of a person's instead of creating one. */
export const createSession = defineRequest({
  name: 'session.create',
  args: forRun.extend({
    title: z.string(),
    number: z.number().default(0),
    harness: z.string().default(DEFAULT_HARNESS),
    model: z.string().nullable(),
    permissions: z.array(PermissionRule),
    role: Role.nullable().default(null),
    /** The Hal tools that the session is not offered. */
    withheld: z.array(z.string()).default([]),
    /** The session talks with a person, so its last message is not read as a report. */
    converses: z.boolean().default(false),
    /** The session is read-only, but may run verify. Files that verify writes count as nobody's work. */
    runsVerify: z.boolean().default(false),
    adopt: z.string().nullable(),
    allowance: Grant.default({ usd: null, lasts: true }),
    ...Pricing.shape,
  }),
  // `madeWith` may differ from the arguments, because a repeated request returns the first one's result.
  result: z.object({
    sessionId: z.string(),
    madeWith: z.object({ harness: z.string(), model: z.string().nullable() }).optional(),
  }),
});

/**
 * With `afterTurn`, the prompt is dropped if the session has moved past that turn. The node appends the notes in
 * .context/ for `withNotes` and a run's diff for `withDiff`, so that neither has to leave the node. For `opens` it
 * appends where the session works, and which files are a person's.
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
    /** If the session ends before reading this, it is added to the next session's first prompt. */
    mustArrive: z.boolean().optional(),
    model: z.string().nullish(),
  }),
  result: z.object({ delivered: z.boolean() }),
});

/** Replaces the anchors that a run's sessions get after each compaction. `session.prompt` can also set them. */
export const setAnchors = defineRequest({
  name: 'session.anchor',
  args: z.object({ runId: z.string(), anchors: z.string() }),
  result: emptyObject,
  repeatable: true,
});

/** Ends the open turn now or, with `afterTool`, when its running tools finish. `error` is recorded as the cause. */
export const interruptSession = defineRequest({
  name: 'session.interrupt',
  args: forSession.extend({ afterTool: z.boolean(), error: TurnError.optional() }),
  result: emptyObject,
  repeatable: true,
});

export const stopSession = defineRequest({ name: 'session.stop', args: forSession, result: emptyObject });

/** Writes notes for a stopped session, unless it was `asked` to and has finished writing its own. */
export const completeNotes = defineRequest({
  name: 'session.completeNotes',
  args: forSession.extend({ asked: z.boolean() }),
  result: z.object({ added: z.boolean() }),
});

/** `text` is the answer to a question, or the reason for a denial. The model reads it. */
export const Decision = z.object({ granted: z.boolean(), text: z.string() });
export type Decision = z.infer<typeof Decision>;

/** Has no epoch, because a person's decision is never stale: an ask that a brake has ended no longer exists. */
export const answerAsk = defineRequest({
  name: 'session.answer',
  args: z.object({ sessionId: z.string(), askId: z.string(), decision: Decision }),
  result: emptyObject,
});

/** `text` is for the model. With `endsTurn`, the session makes no further model call in this turn. */
export const ToolAnswer = z.object({ ok: z.boolean(), text: z.string(), endsTurn: z.boolean().optional() });
export type ToolAnswer = z.infer<typeof ToolAnswer>;

/** Answers a `tool.called` event. If the agent restarts and resends the call, it gets the same answer. */
export const answerTool = defineRequest({
  name: 'tool.answer',
  args: z.object({ callId: z.string(), answer: ToolAnswer }),
  result: emptyObject,
  repeatable: true,
});

/** One of the two fields is null. `quietMs` is the time since the last activity in the session or a descendant. */
export const SessionClock = z.object({
  idleMs: z.number().nullable(),
  busy: z.object({ quietMs: z.number(), toolRunning: z.boolean() }).nullable(),
});
export type SessionClock = z.infer<typeof SessionClock>;

/** Reads how long a session has been idle or quiet, as measured by the node. */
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
  result: emptyObject,
  repeatable: true,
});

export const readTranscript = defineRequest({
  name: 'session.transcript',
  args: z.object({ project: z.string(), sessionId: z.string(), tail: z.number().int().min(1).optional() }),
  result: Transcript,
  repeatable: true,
});
