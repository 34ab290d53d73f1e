import { z } from 'zod';
import { Diff, DiffSize, Transcript } from './account.js';
import { PermissionRule } from './permissions/rules.js';
import { TurnError } from './turns.js';

/** Something that the supervisor tells a node. */
export interface RequestType<Args, Result> {
  name: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
  /** A request that does no harm when it is repeated is not journalled: each gets a fresh answer. */
  repeatable?: true;
  /** A brake acts even when the node cannot record it. */
  brake?: true;
}

function defineRequest<Args, Result>(request: RequestType<Args, Result>): RequestType<Args, Result> {
  return request;
}

const id = z.string().regex(/^[\w-]+$/);
const commitId = z.string().regex(/^[\da-f]+$/);
const nothing = z.object({});

/** A node refuses a request from an older epoch than the newest that it has seen of the run. */
const forRun = z.object({ runId: id, epoch: z.number() });
export type ForRun = z.infer<typeof forRun>;

const forSession = forRun.extend({ sessionId: z.string() });

export function requestKey(runId: string, step: string): string {
  return `${runId}/${step}`;
}

export function snapshotRef(runId: string, label: string): string {
  return `refs/hal/runs/${runId}/${label}`;
}

export const describeWorkspace = defineRequest({
  name: 'workspace.describe',
  args: z.object({ project: z.string() }),
  result: z.object({ dirty: z.boolean(), hasNotes: z.boolean() }),
  repeatable: true,
});

/** Raises the run's epoch and interrupts its turn. Its jobs go on. */
export const pauseRun = defineRequest({ name: 'run.pause', args: forRun, result: nothing, brake: true });

/** Tells, for a person to read, the commits since a time and the changes since a tree. */
export const describeChanges = defineRequest({
  name: 'workspace.changes',
  args: z.object({ project: z.string(), tree: id.nullable(), time: z.iso.datetime() }),
  result: z.object({ text: z.string() }),
  repeatable: true,
});

/** Looks at a person's session before it is adopted. */
export const examineSession = defineRequest({
  name: 'session.examine',
  args: z.object({ project: z.string(), sessionId: z.string() }),
  result: z.object({ seemsInUse: z.boolean(), dirty: z.boolean() }),
  repeatable: true,
});

export const Snapshot = z.object({
  branch: z.string().nullable(),
  baseCommit: z.string().nullable(),
  tree: z.string(),
  dirty: z.boolean(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** Locks the project's directory for the run, and takes its first snapshot. */
export const beginRun = defineRequest({
  name: 'run.begin',
  args: forRun.extend({ project: z.string() }),
  result: Snapshot,
});

/** Ends the run's sessions, jobs and processes, and unlocks its directory. A done run has a `commit`. */
export const endRun = defineRequest({
  name: 'run.end',
  args: forRun.extend({ commit: commitId.nullish() }),
  result: nothing,
  brake: true,
});

export const takeSnapshot = defineRequest({
  name: 'workspace.snapshot',
  args: forRun.extend({ label: id }),
  result: Snapshot,
});

export const PinnedCommit = z.object({ commit: z.string(), branch: z.string().nullable() });
export type PinnedCommit = z.infer<typeof PinnedCommit>;

/** Names a commit that holds the files as they stand: HEAD if it does, else a new snapshot. */
export const pinCommit = defineRequest({
  name: 'workspace.pin',
  args: forRun.extend({ label: id }),
  result: PinnedCommit,
});

/** With `adopt`, that session of a person's is taken over, and none is made. */
export const createSession = defineRequest({
  name: 'session.create',
  args: forRun.extend({
    title: z.string(),
    model: z.string().nullable(),
    permissions: z.array(PermissionRule),
    adopt: z.string().nullable(),
  }),
  result: z.object({ sessionId: z.string() }),
});

/**
 * With `afterTurn`, the prompt is left out if the session has moved on from that turn. With `withNotes`, the
 * node appends the notes in .context/, which so never leave it.
 */
export const promptSession = defineRequest({
  name: 'session.prompt',
  args: forSession.extend({
    text: z.string(),
    afterTurn: z.string().optional(),
    withNotes: z.boolean().optional(),
    model: z.string().nullish(),
  }),
  result: z.object({ delivered: z.boolean() }),
});

/** Ends the open turn: at once, or when the tools that are running now have finished. It then counts as ended by `error`. */
export const interruptSession = defineRequest({
  name: 'session.interrupt',
  args: forSession.extend({ afterTool: z.boolean(), error: TurnError.optional() }),
  result: nothing,
  repeatable: true,
});

export const stopSession = defineRequest({ name: 'session.stop', args: forSession, result: nothing });

/** Writes notes for a stopped session, unless it was `asked` to and has changed them since. */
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

export const startJob = defineRequest({
  name: 'job.start',
  args: forRun.extend({ jobId: id, command: z.string(), timeoutMs: z.number() }),
  result: nothing,
});

export const cancelJob = defineRequest({
  name: 'job.cancel',
  args: z.object({ jobId: id }),
  result: nothing,
});

/** A done run's diff leads to its `commit`. Any other's leads to the files as they stand, or as it left them. */
const forDiff = z.object({ project: z.string(), runId: id, commit: commitId.nullable() });
export type ForDiff = z.infer<typeof forDiff>;

export const readDiff = defineRequest({
  name: 'workspace.diff',
  args: forDiff,
  result: Diff,
  repeatable: true,
});

export const measureDiff = defineRequest({
  name: 'workspace.measure',
  args: forDiff,
  result: DiffSize,
  repeatable: true,
});

export const readTranscript = defineRequest({
  name: 'session.transcript',
  args: z.object({ project: z.string(), sessionId: z.string(), tail: z.number().int().min(1).optional() }),
  result: Transcript,
  repeatable: true,
});
