import * as z from 'zod';
import { Price } from '../../protocol/config/cost.js';
import { PermissionRule } from '../../protocol/permissions/rules.js';
import { Decision } from '../../protocol/requests.js';
import { Role } from '../../protocol/roles/role.js';
import { Briefing } from '../../protocol/tool-calls.js';
import { Report, TurnError } from '../../protocol/turns.js';
import { Workspace } from '../repository/git/index.js';

const OpenTurn = z.object({
  id: z.string(),
  prompts: z.array(z.object({ key: z.string(), text: z.string() })),
  harnessInstance: z.string(),
  /** Written before Hal interrupts, to tell that from a person's interrupt even after a crash. */
  interrupted: z.boolean(),
  /** The trouble that Hal interrupted it for. */
  interruptedFor: TurnError.nullable(),
  /** What the session has told `hal_report` in this turn. */
  report: Report.nullable(),
  /** The turn is to be interrupted once these tools have finished. */
  interruptAfter: z.array(z.string()).nullable(),
  /** The turn is to be interrupted before its next model call, and that is its regular end. */
  yields: z.boolean(),
});
export type OpenTurn = z.infer<typeof OpenTurn>;

/** What the agent keeps of a root session across its own restarts. */
export const SessionRecord = Workspace.extend({
  id: z.string(),
  runId: z.string(),
  /** Among its run's sessions, from 1. */
  number: z.number(),
  project: z.string(),
  briefing: Briefing,
  harness: z.string(),
  model: z.string().nullable(),
  permissions: z.array(PermissionRule),
  role: Role.nullable(),
  /** Hal's tools and kinds of tool that it is not offered. */
  withheld: z.array(z.string()),
  converses: z.boolean(),
  runsVerify: z.boolean().default(false),
  prices: z.record(z.string(), Price),
  /** In micro-dollars since the session began. A null `ceiling` is no limit. */
  allowance: z.object({
    ceiling: z.number().nullable(),
    lasts: z.boolean(),
    ask: z.object({ id: z.string(), spent: z.number() }).nullable(),
  }),
  adoptedAt: z.number().nullable(),
  descendants: z.array(z.string()),
  /** Hal's own asks, which come from the project's permissions, name the call that they hold up. */
  asks: z.array(
    z.object({
      id: z.string(),
      sessionId: z.string(),
      ownOf: z.object({ callId: z.string(), tool: z.string() }).nullable(),
      decision: Decision.nullable(),
    }),
  ),
  /** Messages that wait in the harness for the model. */
  unread: z.array(z.object({ key: z.string(), text: z.string() })),
  turn: OpenTurn.nullable(),
  lastTurnId: z.string().nullable(),
  /** The answer that the last turn ended with. A different one belongs to a later turn. */
  lastAnswerId: z.string().nullable(),
  /** The last turn was interrupted, or ended in an error. */
  wasCutShort: z.boolean().default(false),
  /** The files after its latest change to one. */
  tree: z.string().nullable().default(null),
  currentTask: z.string().nullable(),
  /** The notes' fingerprint at the last prompt. */
  notesWhenPrompted: z.string().nullable(),
  ended: z.boolean(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;
