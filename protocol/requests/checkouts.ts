// Requests that take code from one checkout to another: through a remote, or into a plan's branch.
import * as z from 'zod';
import { branchName, remoteAddress, revision } from '../environment/names.js';
import { AllowedSecrets } from '../records/secrets.js';
import { commitId, defineRequest, forRun, id, nothing } from './definition.js';

export const DEFAULT_REMOTE = 'origin';

export const WORKTREE_BRANCHES = 'hal/run-';

export const SETUP_JOB = 'setup-';
export const TEARDOWN_JOB = 'teardown-';

export function planBranch(planId: string): string {
  return `hal/plan-${planId}`;
}

export function milestoneRef(milestoneId: string): string {
  return `refs/hal/milestones/${milestoneId}`;
}

const halRef = z.string().regex(/^refs\/hal\/[\w/-]+$/);

/** Where a project's commits may be pushed, and with which known findings of the secrets scanner. */
export const Destination = z.object({ remote: remoteAddress, allowed: AllowedSecrets });
export type Destination = z.infer<typeof Destination>;

/** A commit that another node made. With no `ref` it was never pushed. */
export const Source = z.object({
  commit: commitId,
  branch: branchName.nullable(),
  node: z.string(),
  remote: remoteAddress,
  ref: halRef.nullable(),
});
export type Source = z.infer<typeof Source>;

/** Where a run works on its node, and what its files are brought to first. */
export const Checkout = z.object({
  /** Counts the run's nodes from 1. */
  placement: z.number(),
  worktree: z
    .object({
      /** With a plan's branch, the worktree starts from that. */
      planBranch: branchName.nullable(),
      branch: branchName.nullable().default(null),
      /** The start that a person has named. */
      base: revision.nullable().default(null),
      /** Else the branch that the checkout was on when the run was admitted, which stands in for HEAD. */
      headBranch: z.string().nullable().default(null),
    })
    .nullable(),
  /** It takes a worktree after all if a person's uncommitted changes are in the project's directory. */
  avoidsPerson: z.boolean().default(false),
  milestone: Source.nullable(),
  /** The files are a person's, and are not brought to the milestone: they must have its work already. */
  checksOnly: z.boolean(),
  /** The snapshot that the run left its last node with. */
  move: Source.extend({ baseCommit: commitId.nullable() }).nullable(),
  /** It works in a directory that is not its own, and takes no lock: its caller's, else the project's. */
  isGuest: z.boolean().default(false),
  readOnly: z.boolean().default(false),
  /** The run above it, if that is on the same node. A worktree starts at its last commit. */
  callerId: id.nullable().default(null),
  /** A snapshot of the files of a caller on another node, for a worktree to start from. */
  lent: Source.nullable().default(null),
});
export type Checkout = z.infer<typeof Checkout>;

/** Never forced. `branchRefusal` is why the branch was left as it is, though the ref was pushed. */
export const publishMilestone = defineRequest({
  name: 'milestone.publish',
  args: z.object({
    project: z.string(),
    commit: commitId,
    ref: halRef,
    ...Destination.shape,
    branch: branchName.nullable(),
    /** A person has approved of pushing what they had left uncommitted. */
    withPersonalContent: z.boolean().default(false),
  }),
  result: z.object({ address: z.string(), branchRefusal: z.string().nullable() }),
  repeatable: true,
});

/** Whether a committed done is only that of one of these milestones, which are newest first. */
export const recognizeDone = defineRequest({
  name: 'milestone.recognize',
  args: z.object({ project: z.string(), commits: z.array(commitId), milestones: z.array(Source) }),
  result: z.object({ isKnown: z.boolean() }),
  repeatable: true,
});

/** Gives those of some commits and branches that the repository has, and no remote branch that it knows of. */
export const findUnpushed = defineRequest({
  name: 'workspace.unpushed',
  args: z.object({ project: z.string(), names: z.array(branchName) }),
  result: z.object({ names: z.array(z.string()) }),
  repeatable: true,
});

/** Refuses if the run's files could not be sent as they stand. */
export const examineMove = defineRequest({
  name: 'run.examineMove',
  args: forRun.extend(Destination.shape),
  result: nothing,
  repeatable: true,
});

const Sent = z.object({ commit: commitId, ref: halRef, branch: z.string().nullable() });

/** Pushes a snapshot of the run's own files, unless that would push a secret or a person's content. */
export const sendRun = defineRequest({
  name: 'run.send',
  args: forRun.extend(Destination.shape),
  result: Sent,
});

/** The same for a run that stays, so that one below it on another node has its files. */
export const lendFiles = defineRequest({
  name: 'run.lend',
  args: forRun.extend({ ...Destination.shape, borrowerId: id }),
  result: Sent,
});

/** Pushes the commit of a run that has worked from lent files, so that its parent's node can fetch it. */
export const returnWork = defineRequest({
  name: 'run.return',
  args: forRun.extend({ ...Destination.shape, commit: commitId, ref: halRef }),
  result: nothing,
});

/** Gives those of the `others` whose changes `commit` lacks, be it merged, squashed or built upon. */
export const findMissingWork = defineRequest({
  name: 'workspace.missing',
  args: forRun.extend({ commit: commitId, others: z.array(commitId) }),
  result: z.object({ commits: z.array(commitId) }),
  repeatable: true,
});

/** Ends the sessions and jobs of a run that has moved on from this placement. It may come back. */
export const leaveRun = defineRequest({
  name: 'run.leave',
  args: forRun.extend({ placement: z.number() }),
  result: nothing,
  brake: true,
});

export const Merge = z.discriminatedUnion('outcome', [
  /** `needsVerify` if the merged files are not the ones that were checked. */
  z.object({ outcome: z.literal('merged'), commit: commitId, tipCommit: commitId, needsVerify: z.boolean() }),
  z.object({ outcome: z.literal('conflict'), files: z.array(z.string()) }),
  z.object({ outcome: z.literal('refused'), why: z.string() }),
]);
export type Merge = z.infer<typeof Merge>;

/** In a task's worktree: merges the plan's branch into the checked commit. A conflict is left open. */
export const mergePlanBranch = defineRequest({
  name: 'plan.merge',
  args: forRun.extend({ branch: branchName, commit: commitId, label: id }),
  result: Merge,
  repeatable: true,
});

/** Puts a merge on the plan's branch, unless that has moved on from `tipCommit`. */
export const landMerge = defineRequest({
  name: 'plan.land',
  args: forRun.extend({ branch: branchName, commit: commitId, tipCommit: commitId, message: z.string() }),
  result: z.object({ landed: z.boolean() }),
  repeatable: true,
});
