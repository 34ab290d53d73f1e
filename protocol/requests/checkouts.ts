// Requests that take code from one checkout to another: through a remote, or into a plan's branch.
import * as z from 'zod';
import { branchName, remoteAddress, revision } from '../environment/names.js';
import { AllowedSecrets } from '../records/secrets.js';
import { commitId, defineRequest, forRun, id, emptyObject } from './definition.js';
import { KnownRun } from './known-run.js';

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

/** The remote to push to, and the secrets findings that must not block the push. */
export const PushDestination = z.object({ remote: remoteAddress, allowed: AllowedSecrets });
export type PushDestination = z.infer<typeof PushDestination>;

/** A commit made on another node, and where to fetch it. `ref` is null if it was never pushed. */
export const Source = z.object({
  commit: commitId,
  branch: branchName.nullable(),
  node: z.string(),
  remote: remoteAddress,
  ref: halRef.nullable(),
});
export type Source = z.infer<typeof Source>;

/** Which directory a run works in on its node, and which commit its files start from. */
export const Checkout = z.object({
  /** 1 on the run's first node, and one more after each move. */
  placement: z.number(),
  worktree: z
    .object({
      /** If set, the worktree starts from this branch. */
      planBranch: branchName.nullable(),
      branch: branchName.nullable().default(null),
      /** The revision given with --base. */
      base: revision.nullable().default(null),
      /** The default start: the branch that the checkout was on when the run was admitted. */
      headBranch: z.string().nullable().default(null),
    })
    .nullable(),
  /** Fall back to a worktree if the project's directory has a person's uncommitted changes. */
  avoidsPerson: z.boolean().default(false),
  milestone: Source.nullable(),
  /** The run only checks a person's files. They are not updated to the milestone, and must already contain it. */
  checksOnly: z.boolean(),
  /** The snapshot from the run's previous node, if it has moved. */
  move: Source.extend({ baseCommit: commitId.nullable() }).nullable(),
  /** The run works in its parent's directory, else in the project's, and does not lock it. */
  isGuest: z.boolean().default(false),
  readOnly: z.boolean().default(false),
  /** The parent run, if it is on the same node. A worktree then starts at the parent's last commit. */
  callerId: id.nullable().default(null),
  /** A snapshot of the files of a parent run on another node, for the worktree to start from. */
  lent: Source.nullable().default(null),
});
export type Checkout = z.infer<typeof Checkout>;

/** Pushes a milestone, never by force. `branchRefusal` says why `branch` was not updated although `ref` was pushed. */
export const publishMilestone = defineRequest({
  name: 'milestone.publish',
  args: z.object({
    project: z.string(),
    commit: commitId,
    ref: halRef,
    ...PushDestination.shape,
    branch: branchName.nullable(),
    /** A person has approved pushing content that they had left uncommitted. */
    withPersonalContent: z.boolean().default(false),
  }),
  result: z.object({ address: z.string(), branchRefusal: z.string().nullable() }),
  repeatable: true,
});

/** Whether a `done` in one of `commits` is already covered by one of `milestones`, which are newest first. */
export const matchKnownMilestone = defineRequest({
  name: 'milestone.recognize',
  args: z.object({ project: z.string(), commits: z.array(commitId), milestones: z.array(Source) }),
  result: z.object({ isKnown: z.boolean() }),
  repeatable: true,
});

/** Returns the commits and branches among `names` that exist locally, but are on no known remote branch. */
export const findUnpushed = defineRequest({
  name: 'workspace.unpushed',
  args: z.object({ project: z.string(), names: z.array(branchName) }),
  result: z.object({ names: z.array(z.string()) }),
  repeatable: true,
});

/** A dry run of `run.send`: fails if the run's files could not be pushed. */
export const checkMove = defineRequest({
  name: 'run.examineMove',
  args: forRun.extend(PushDestination.shape),
  result: emptyObject,
  repeatable: true,
});

const PushedSnapshot = z.object({ commit: commitId, ref: halRef, branch: z.string().nullable() });

/** Pushes a snapshot of the run's own files, unless that would push a secret or a person's content. */
export const sendRun = defineRequest({
  name: 'run.send',
  args: forRun.extend(PushDestination.shape),
  result: PushedSnapshot,
});

/** Like `run.send`, but the run stays. The snapshot is for its child `borrowerId` on another node. */
export const pushSnapshotForChild = defineRequest({
  name: 'run.lend',
  args: forRun.extend({ ...PushDestination.shape, borrowerId: id }),
  result: PushedSnapshot,
});

/** Pushes the commit of a child that started from `run.lend`, so that its parent's node can fetch it. */
export const pushChildResult = defineRequest({
  name: 'run.return',
  args: forRun.extend({ ...PushDestination.shape, commit: commitId, ref: halRef }),
  result: emptyObject,
});

/** Returns the `others` whose changes are not in `commit`, whether by merge, squash or ancestry. */
export const findMissingWork = defineRequest({
  name: 'workspace.missing',
  args: forRun.extend({ commit: commitId, others: z.array(commitId) }),
  result: z.object({ commits: z.array(commitId) }),
  repeatable: true,
});

/** Ends the sessions and jobs of a run that has moved to another node. The run may move back later. */
export const leaveRun = defineRequest({
  name: 'run.leave',
  args: forRun.extend({ placement: z.number(), known: KnownRun.optional() }),
  result: emptyObject,
  brake: true,
});

export const Merge = z.discriminatedUnion('outcome', [
  /** `needsVerify` is true if the merged files differ from those that were checked. */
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

/** Advances the plan's branch to a merge, unless the branch has moved since `tipCommit`. */
export const landMerge = defineRequest({
  name: 'plan.land',
  args: forRun.extend({ branch: branchName, commit: commitId, tipCommit: commitId, message: z.string() }),
  result: z.object({ landed: z.boolean() }),
  repeatable: true,
});
