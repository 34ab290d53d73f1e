// Requests that make a run's result, and verify it.
import * as z from 'zod';
import { branchName } from '../environment/names.js';
import { commitId, defineRequest, forRun, id } from './definition.js';

export const VERIFY_JOB = 'verify-';
export const MERGE_JOB = 'merge-';

export const ResultCommit = z.object({
  commit: commitId,
  branch: z.string().nullable(),
  /** Its files are those that the run began with. */
  isEmpty: z.boolean(),
  /** The files with which it has changed what verify runs, or has taken tests away. */
  changedChecks: z.array(z.string()),
  /** Sentences on what is in the run's directory, and not in the commit. */
  leftOut: z.array(z.string()),
  cautions: z.array(z.string()),
});
export type ResultCommit = z.infer<typeof ResultCommit>;

export const Committing = z.discriminatedUnion('outcome', [
  ResultCommit.extend({ outcome: z.literal('committed') }),
  /** Only the session can mend it. `commit` is HEAD. */
  z.object({ outcome: z.literal('refused'), commit: z.string(), summary: z.string(), feedback: z.string() }),
]);
export type Committing = z.infer<typeof Committing>;

/** A task is judged against the last of its plan's branch that it has merged. */
const forResult = forRun.extend({ planBranch: branchName.nullable() });

const forCommit = forResult.extend({
  label: id,
  /** The one that the run began on. */
  branch: z.string().nullable(),
  /** With none, nothing is committed: the run only reads, or checks a person's work. */
  message: z.string().nullable(),
});
export type ForCommit = z.infer<typeof forCommit>;

/** Commits what the session has left uncommitted, as the repository would, and gives the tip of the run's branch. */
export const commitResult = defineRequest({ name: 'result.commit', args: forCommit, result: Committing });

/** The same after verify has passed on `commit`. `fixed` is null if it has changed no tracked file. */
export const commitFixes = defineRequest({
  name: 'result.commitFixes',
  args: forCommit.extend({ commit: commitId }),
  result: z.object({ fixed: Committing.nullable() }),
});

/** `commit` itself, the commit that the run began at, or `commit` with the checks as the run found them. */
export const VerifyTarget = z.enum(['result', 'base', 'original_checks']);
export type VerifyTarget = z.infer<typeof VerifyTarget>;

const forVerify = forResult.extend({
  jobId: id,
  command: z.string(),
  timeoutMs: z.number(),
  stallMs: z.number(),
  commit: commitId,
  target: VerifyTarget,
  /** What it changes in tracked files is to be committed. */
  takesFixes: z.boolean(),
});
export type ForVerify = z.infer<typeof forVerify>;

/** Runs verify as a job, on exactly the target's files. `obstacle` is why that cannot be done. */
export const startVerify = defineRequest({
  name: 'result.verify',
  args: forVerify,
  result: z.object({ obstacle: z.string().nullable() }),
});
