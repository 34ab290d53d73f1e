import * as z from 'zod';
import { Diff, DiffSize, WorkSummary } from '../records/work.js';
import { AllowedSecrets, Scan } from '../records/secrets.js';
import { branchName, DEFAULT_CONTEXT_FOLDER, revision } from '../environment/names.js';
import { RoleFile } from '../roles/role.js';
import { Checkout } from './checkouts.js';
import { commitId, defineRequest, forRun, id, emptyObject } from './definition.js';
import { KnownRun } from './known-run.js';

export function snapshotRef(runId: string, label: string): string {
  return `refs/hal/runs/${runId}/${label}`;
}

export const ANY_RUN = '{run}';

export const WorkspaceDescription = z.object({
  /** It holds a person's uncommitted changes. */
  dirty: z.boolean(),
  hasNotes: z.boolean(),
  /** Null before the first commit. */
  head: z.object({ commit: commitId, branch: z.string().nullable() }).nullable().default(null),
  /** The folder of a run's worktree, with `ANY_RUN` for the run's id. */
  worktreePattern: z.string().nullable().default(null),
});
export type WorkspaceDescription = z.infer<typeof WorkspaceDescription>;

/** With `writes`, it also fails if a run could not begin with this repository, base or branch. */
export const describeWorkspace = defineRequest({
  name: 'workspace.describe',
  args: z.object({
    project: z.string(),
    writes: z.boolean().default(false),
    base: revision.nullable().default(null),
    branch: branchName.nullable().default(null),
  }),
  result: WorkspaceDescription,
  repeatable: true,
});

export const readRoles = defineRequest({
  name: 'workspace.roles',
  args: z.object({ project: z.string() }),
  result: z.object({ files: z.array(RoleFile) }),
  repeatable: true,
});

/** Raises the run's epoch and interrupts its turn. Its jobs go on. */
export const pauseRun = defineRequest({ name: 'run.pause', args: forRun, result: emptyObject, brake: true });

/** Describes for a person the commits since `time`, and the changes since `tree` or else the run's start. */
export const describeChanges = defineRequest({
  name: 'workspace.changes',
  args: z.object({ project: z.string(), runId: id.optional(), tree: id.nullable(), time: z.iso.datetime() }),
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

/** The result of `run.begin`. `contextFolder` is fixed for the whole run, even if the manifest changes. */
export const BeginRunResult = Snapshot.extend({
  contextFolder: z.string().default(DEFAULT_CONTEXT_FOLDER),
  worktree: z.string().nullable().default(null),
  /** What the worktree started from, as text for a person. */
  base: z.string().nullable().default(null),
  /** The project's own roles, before any session of the run could change them. */
  roleFiles: z.array(RoleFile).default([]),
});
export type BeginRunResult = z.infer<typeof BeginRunResult>;

/** Locks the run's directory, brings its files to where the run begins, and takes its first snapshot. */
export const beginRun = defineRequest({
  name: 'run.begin',
  args: forRun.extend({
    project: z.string(),
    checkout: Checkout,
    verify: z.string().nullable().default(null),
    teardown: z.string().nullable().default(null),
    /** Identifies the goal, so that the node can tell if existing notes belong to another. Null if there is no goal. */
    goalId: z.string().nullable().default(null),
  }),
  result: BeginRunResult,
});

/** The node stores it, so that a supervisor restored from an older backup can recover it. */
export const RunVerdict = z.object({
  verified: z.boolean(),
  reason: z.string().nullable(),
  detail: z.string().nullable(),
});
export type RunVerdict = z.infer<typeof RunVerdict>;

/** Ends the run's sessions, jobs and processes, and unlocks its directory. A done run has a `commit`. */
export const endRun = defineRequest({
  name: 'run.end',
  args: forRun.extend({
    commit: commitId.nullish(),
    verdict: RunVerdict.nullish(),
    known: KnownRun.optional(),
  }),
  result: emptyObject,
  brake: true,
});

/** `sessionTree` is the tree after that session's latest change to a file. */
export const takeSnapshot = defineRequest({
  name: 'workspace.snapshot',
  args: forRun.extend({ label: id, sessionId: z.string().optional() }),
  result: Snapshot.extend({ sessionTree: z.string().nullable().default(null) }),
});

/** Looks for secrets in all that a run has added on the way to a commit. */
export const scanRun = defineRequest({
  name: 'workspace.scan',
  args: forRun.extend({ commit: commitId, allowed: AllowedSecrets }),
  result: Scan,
  repeatable: true,
});

/** Takes a snapshot, then restores the files to the run's start. `commit` is the one that reverts the run's commits. */
export const rollBackRun = defineRequest({
  name: 'run.rollBack',
  args: forRun.extend({ label: id, branch: z.string().nullable() }),
  result: z.object({ commit: commitId.nullable() }),
});

export const startJob = defineRequest({
  name: 'job.start',
  args: forRun.extend({ jobId: id, command: z.string(), timeoutMs: z.number() }),
  result: emptyObject,
});

export const cancelJob = defineRequest({
  name: 'job.cancel',
  args: z.object({ jobId: id }),
  result: emptyObject,
});

/** A done run's diff ends at `commit`. Any other's ends at its current files, or at the files as it left them. */
export const forDiff = z.object({ project: z.string(), runId: id, commit: commitId.nullable() });
export type DiffArgs = z.infer<typeof forDiff>;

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
  result: WorkSummary,
  repeatable: true,
});
