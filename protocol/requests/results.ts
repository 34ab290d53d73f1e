// Requests that make a run's result, and verify it.
import * as z from 'zod';
import { branchName } from '../environment/names.js';
import { commitId, defineRequest, forRun, id } from './definition.js';

export const VERIFY_JOB = 'verify-';
export const MERGE_JOB = 'merge-';

export const ResultCommit = z.object({
  commit: commitId,
  branch: z.string().nullable(),
  /** The commit changes nothing since the run began. */
  isEmpty: z.boolean(),
  /** The files in which the run changed what verify runs, or removed tests. */
  changedChecks: z.array(z.string()),
  /** Sentences about files that are in the run's directory but not in the commit. */
  leftOut: z.array(z.string()),
  cautions: z.array(z.string()),
});
export type ResultCommit = z.infer<typeof ResultCommit>;

export const CommitOutcome = z.discriminatedUnion('outcome', [
  ResultCommit.extend({ outcome: z.literal('committed') }),
  /** The commit failed in a way that only the session can fix. `commit` is HEAD. */
  z.object({ outcome: z.literal('refused'), commit: z.string(), summary: z.string(), feedback: z.string() }),
]);
export type CommitOutcome = z.infer<typeof CommitOutcome>;

/** A task's result is compared with the latest commit of `planBranch` that it has merged. */
const forResult = forRun.extend({ planBranch: branchName.nullable() });

const forCommit = forResult.extend({
  label: id,
  /** The branch that the run began on. */
  branch: z.string().nullable(),
  /** If null, nothing is committed: the run only reads, or checks a person's work. */
  message: z.string().nullable(),
});
export type CommitArgs = z.infer<typeof forCommit>;

/** Commits what the session left uncommitted, with the repository's hooks and signing, and returns the branch's tip. */
export const commitResult = defineRequest({ name: 'result.commit', args: forCommit, result: CommitOutcome });

/** Commits the changes that a passing verify made on top of `commit`. `fixed` is null if no tracked file changed. */
export const commitFixes = defineRequest({
  name: 'result.commitFixes',
  args: forCommit.extend({ commit: commitId, jobId: id.nullable().default(null) }),
  result: z.object({ fixed: CommitOutcome.nullable() }),
});

/** What to verify: `commit` itself, the run's base commit, or `commit` with the run's changes to the checks undone. */
export const VerifyTarget = z.enum(['result', 'base', 'original_checks']);
export type VerifyTarget = z.infer<typeof VerifyTarget>;

const forVerify = forResult.extend({
  jobId: id,
  command: z.string(),
  timeoutMs: z.number(),
  stallMs: z.number(),
  commit: commitId,
  target: VerifyTarget,
  /** Changes that verify makes to tracked files will be committed. */
  takesFixes: z.boolean(),
});
export type VerifyArgs = z.infer<typeof forVerify>;

/** Starts verify as a job on exactly the target's files. `obstacle` says why it could not be started. */
export const startVerify = defineRequest({
  name: 'result.verify',
  args: forVerify,
  result: z.object({ obstacle: z.string().nullable() }),
});
