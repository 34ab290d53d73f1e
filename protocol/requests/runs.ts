import * as z from 'zod';
import { Diff, DiffSize, WorkAccount } from '../records/account.js';
import { AllowedSecrets, Scan } from '../records/secrets.js';
import { DEFAULT_CONTEXT_FOLDER } from '../environment/names.js';
import { RoleFile } from '../roles/role.js';
import { Checkout } from './checkouts.js';
import { commitId, defineRequest, forRun, id, nothing } from './definition.js';

export function snapshotRef(runId: string, label: string): string {
  return `refs/hal/runs/${runId}/${label}`;
}

export const describeWorkspace = defineRequest({
  name: 'workspace.describe',
  args: z.object({ project: z.string() }),
  result: z.object({ dirty: z.boolean(), hasNotes: z.boolean() }),
  repeatable: true,
});

export const readRoles = defineRequest({
  name: 'workspace.roles',
  args: z.object({ project: z.string() }),
  result: z.object({ files: z.array(RoleFile) }),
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

export const Snapshot = z.object({
  branch: z.string().nullable(),
  baseCommit: z.string().nullable(),
  tree: z.string(),
  dirty: z.boolean(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** A run keeps its notes in one folder to its end, whatever the manifest says meanwhile. */
export const Beginning = Snapshot.extend({
  contextFolder: z.string().default(DEFAULT_CONTEXT_FOLDER),
  worktree: z.string().nullable().default(null),
  /** The project's own roles, before any session of the run could change them. */
  roleFiles: z.array(RoleFile).default([]),
});
export type Beginning = z.infer<typeof Beginning>;

/** Locks the run's directory, brings its files to where the run begins, and takes its first snapshot. */
export const beginRun = defineRequest({
  name: 'run.begin',
  args: forRun.extend({
    project: z.string(),
    checkout: Checkout,
    verify: z.string().nullable().default(null),
  }),
  result: Beginning,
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

/** Looks for secrets in all that a run has added on the way to a commit. */
export const scanRun = defineRequest({
  name: 'workspace.scan',
  args: forRun.extend({ commit: commitId, allowed: AllowedSecrets }),
  result: Scan,
  repeatable: true,
});

/** Takes a snapshot, and puts the files back as the run found them. `commit` is the one that undoes the run's own. */
export const rollBackRun = defineRequest({
  name: 'run.rollBack',
  args: forRun.extend({ label: id, branch: z.string().nullable() }),
  result: z.object({ commit: commitId.nullable() }),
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
export const forDiff = z.object({ project: z.string(), runId: id, commit: commitId.nullable() });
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

export const describeWork = defineRequest({
  name: 'workspace.work',
  args: forDiff.extend({ verify: z.string().nullable() }),
  result: WorkAccount,
  repeatable: true,
});
