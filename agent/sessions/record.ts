import * as z from 'zod';
import { Pricing } from '../../protocol/config/cost.js';
import { sessionIdle } from '../../protocol/events/index.js';
import { PermissionRule } from '../../protocol/permissions/rules.js';
import { Decision } from '../../protocol/requests/index.js';
import { Role } from '../../protocol/roles/role.js';
import { SessionEnvironment } from '../../protocol/tool-calls.js';
import { Report, TurnError } from '../../protocol/turns.js';
import { Workspace } from '../repository/git/index.js';

const OpenTurn = z.object({
  id: z.string(),
  prompts: z.array(z.object({ key: z.string(), text: z.string() })),
  harnessInstance: z.string(),
  /** Written before Hal interrupts, to tell that from a person's interrupt even after a crash. */
  interrupted: z.boolean(),
  /** The error for which Hal interrupted the turn. */
  interruptedFor: TurnError.nullable(),
  /** What the session passed to `hal_report` in this turn. */
  report: Report.nullable(),
  /** The turn is to be interrupted once these tools have finished. */
  interruptAfter: z.array(z.string()).nullable(),
  /** Interrupt before the next model call, and count that as a normal end. */
  yields: z.boolean(),
});
export type OpenTurn = z.infer<typeof OpenTurn>;

/** What a root session is created with. */
const SessionSetup = Workspace.extend({
  runId: z.string(),
  /** Its position among the run's sessions, from 1. */
  number: z.number(),
  project: z.string(),
  briefing: SessionEnvironment,
  harness: z.string(),
  model: z.string().nullable(),
  permissions: z.array(PermissionRule),
  role: Role.nullable(),
  /** The tools and tool kinds that the session is not offered. */
  withheld: z.array(z.string()),
  /** It talks with a person, so its last message is not a report. */
  converses: z.boolean(),
  runsVerify: z.boolean().default(false),
  ...Pricing.shape,
});
export type SessionSetup = z.infer<typeof SessionSetup>;

/** What the agent keeps of a root session across its own restarts. */
export const SessionRecord = SessionSetup.extend({
  id: z.string(),
  /** In micro-dollars since the session began. A null `ceiling` is no limit. With `lasts`, it outlives the turn. */
  allowance: z.object({
    ceiling: z.number().nullable(),
    lasts: z.boolean(),
    ask: z.object({ id: z.string(), spent: z.number() }).nullable(),
  }),
  adoptedAt: z.number().nullable(),
  descendants: z.array(z.string()),
  /** `ownOf` is set on asks that Hal's permission rules raised, and names the blocked tool call. */
  asks: z.array(
    z.object({
      id: z.string(),
      sessionId: z.string(),
      ownOf: z.object({ callId: z.string(), tool: z.string() }).nullable(),
      decision: Decision.nullable(),
    }),
  ),
  /** Messages that the harness has stored and the model has not read. */
  unread: z.array(z.object({ key: z.string(), text: z.string() })),
  turn: OpenTurn.nullable(),
  lastTurnId: z.string().nullable(),
  /** What was emitted at the end of the last turn, for a supervisor that has missed it. */
  lastTurnEnd: sessionIdle.data.nullable().default(null),
  /** The answer that the last turn ended with. A different one belongs to a later turn. */
  lastAnswerId: z.string().nullable(),
  /** The last turn was interrupted, or ended in an error. */
  wasCutShort: z.boolean().default(false),
  /** The git tree after the session's latest file change. */
  tree: z.string().nullable().default(null),
  /** The times at which no tool ran, until `OwnershipTracker` has taken them with a turn's end. */
  idle: z.array(z.tuple([z.number(), z.number()])).default([]),
  currentTask: z.string().nullable(),
  /** The notes' fingerprint at the last prompt. */
  notesWhenPrompted: z.string().nullable(),
  ended: z.boolean(),
  /** The first record was lost. This one serves only to stop the session and to write its notes. */
  wasLost: z.boolean().optional(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;
