import { z } from 'zod';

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

/** Ends the run's sessions, jobs and processes, and unlocks its directory. */
export const endRun = defineRequest({ name: 'run.end', args: forRun, result: nothing, brake: true });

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

export const createSession = defineRequest({
  name: 'session.create',
  args: forRun.extend({ title: z.string(), model: z.string().nullable() }),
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
  }),
  result: z.object({ delivered: z.boolean() }),
});

/** Ends the open turn: at once, or when the tools that are running now have finished. */
export const interruptSession = defineRequest({
  name: 'session.interrupt',
  args: forSession.extend({ afterTool: z.boolean() }),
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

export const SessionClock = z.object({ idleMs: z.number().nullable() });
export type SessionClock = z.infer<typeof SessionClock>;

/** Asks how long the session has been idle by the node's own clock: null while it is busy. */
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
