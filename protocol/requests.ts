import { z } from 'zod';

/** Something that the supervisor tells a node. */
export interface RequestType<Args, Result> {
  name: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
  /** A request that changes nothing is not journalled: a repeat gets a fresh answer. */
  readOnly?: true;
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

export function snapshotRef(runId: string, label: string): string {
  return `refs/hal/runs/${runId}/${label}`;
}

export const describeWorkspace = defineRequest({
  name: 'workspace.describe',
  args: z.object({ project: z.string() }),
  result: z.object({ dirty: z.boolean(), hasNotes: z.boolean() }),
  readOnly: true,
});

export const Beginning = z.object({
  branch: z.string().nullable(),
  baseCommit: z.string().nullable(),
  tree: z.string(),
  dirty: z.boolean(),
});
export type Beginning = z.infer<typeof Beginning>;

/** Locks the project's directory for the run, and takes its first snapshot. */
export const beginRun = defineRequest({
  name: 'run.begin',
  args: forRun.extend({ project: z.string() }),
  result: Beginning,
});

/** Ends the run's sessions, jobs and processes, and unlocks its directory. */
export const endRun = defineRequest({ name: 'run.end', args: forRun, result: nothing, brake: true });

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

/** With `afterTurn`, the prompt is left out if the session has moved on from that turn. */
export const promptSession = defineRequest({
  name: 'session.prompt',
  args: forSession.extend({ text: z.string(), afterTurn: z.string().nullable() }),
  result: z.object({ delivered: z.boolean() }),
});

export const SessionClock = z.object({ idleMs: z.number().nullable() });
export type SessionClock = z.infer<typeof SessionClock>;

/** Asks how long the session has been idle by the node's own clock: null while it is busy. */
export const inspectSession = defineRequest({
  name: 'session.inspect',
  args: forSession,
  result: SessionClock,
  readOnly: true,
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
