import { sha256 } from '../../../platform/hash.js';
import { describeJobEnd } from '../../../protocol/events/index.js';
import {
  landMerge,
  type Merge,
  MERGE_JOB,
  mergePlanBranch,
  planBranch,
} from '../../../protocol/requests/index.js';
import {
  type Answer,
  type FencingToken,
  type Interrupted,
  MERGE_CHECK,
  type Merged,
  type MergeEnd,
  type Pending,
} from '../../../protocol/temporal/index.js';
import { oneLine } from '../../../protocol/text.js';
import {
  type AttemptTable,
  type Check,
  type CheckResult,
  commitVerifyFixes,
  describeVerify,
  runVerify,
} from '../../checks/index.js';
import type { Capability } from '../../core/index.js';
import { describeOutput } from '../../nodes/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import { MergeLock } from './merge-lock.js';
import type { PlanTable } from './table.js';

function feedbackOn(merge: Exclude<Merge, { outcome: 'merged' }>, branch: string): CheckResult {
  if (merge.outcome === 'refused') {
    const feedback = `git refused to merge ${branch} into your branch:\n\n${merge.why}`;
    return { status: 'feedback', summary: oneLine(merge.why, 200), feedback };
  }
  const files = merge.files.join(', ');
  const feedback =
    `Other tasks have changed ${branch} since you began. Merging it into your branch gave a conflict in: ${files}. ` +
    "Resolve each so that both your change and the other's stay. A text file that both sides changed has conflict markers. " +
    'A binary file, or one that a side deleted or renamed, has none: `git status` shows what each side did. ' +
    'Mark each as resolved with `git add`, or with `git rm` if it is to go, and commit.';
  return { status: 'feedback', summary: `conflict in ${oneLine(files, 200)}`, feedback };
}

/**
 * A task's last check, and the steps of its `merge` workflow. The plan's branch is merged into the task's worktree and
 * verified there, where the session can repair it, so that the branch itself only ever gets what has passed.
 */
export function mergeCheck(
  deps: RunServices & { table: PlanTable; attempts: AttemptTable },
): Check & Capability {
  const { store, runs, table, attempts } = deps;
  const lock = new MergeLock(deps);
  const branchOf = ({ planId }: StoredRun): string => planBranch(planId ?? '');

  function whileLocked<Result extends object>(
    fence: FencingToken,
    take: (run: StoredRun) => Promise<Result | Pending>,
  ): Promise<Answer<Result>> {
    return runs.port.step<Result | Pending | Interrupted>(fence, () =>
      lock.isHeldBy(fence.runId) ? take(runs.table.get(fence.runId)) : { status: 'interrupted' },
    );
  }

  function end(run: StoredRun, fence: FencingToken, result: CheckResult): MergeEnd {
    store.transaction(() => {
      attempts.record(attempts.current(fence).id, MERGE_CHECK, result);
      lock.release(run);
    });
    return { status: result.status === 'pass' ? 'landed' : 'failed', summary: result.summary };
  }

  async function merge(run: StoredRun, fence: FencingToken): Promise<Merged | MergeEnd> {
    const { id, result } = attempts.current(fence);
    const args = { branch: branchOf(run), label: `work-${id}`, commit: result?.commit ?? '' };
    const merged = await runs.port.request(fence, mergePlanBranch, args.label, args);
    if (merged.outcome !== 'merged') return end(run, fence, feedbackOn(merged, args.branch));

    const verify = merged.needsVerify && run.verify !== null ? describeVerify(run) : null;
    return { status: 'merged', commit: merged.commit, tipCommit: merged.tipCommit, verify, hasFixes: false };
  }

  async function verify(
    run: StoredRun,
    fence: FencingToken,
    merged: Merged,
  ): Promise<Merged | MergeEnd | Pending> {
    const { commit, hasFixes } = merged;
    // Each merge workflow has jobs of its own, as the one before may have had its own cancelled.
    const name = MERGE_JOB + sha256(fence.workflowId + commit, 16);
    const job = await runVerify(deps, { name, commit, target: 'result' }, fence);
    if (typeof job !== 'object')
      return { status: 'pending', waitingFor: `${describeVerify(run)} on the merge` };
    if (job.exitCode !== 0)
      return end(run, fence, {
        status: 'feedback',
        summary: `after the merge, ${describeVerify(run)} ${describeJobEnd(job)}`,
        feedback: `Your work passed by itself. Hal then merged the other tasks' work from ${branchOf(run)} into your files, and now \`${run.verify}\` ${describeJobEnd(job)}. ${describeOutput(job)}`,
      });

    const fixed = hasFixes ? null : await commitVerifyFixes(runs, { jobId: job.jobId, commit }, fence);
    if (fixed?.outcome === 'refused') return end(run, fence, { ...fixed, status: 'feedback' });
    return fixed ? { ...merged, commit: fixed.commit, hasFixes: true } : { ...merged, verify: null };
  }

  async function land(run: StoredRun, fence: FencingToken, { commit, tipCommit }: Merged): Promise<MergeEnd> {
    const branch = branchOf(run);
    const message = `Merge the task ${table.taskIdOf(run.id)}\n\n${oneLine(run.goal ?? '', 300)}`;
    const { landed } = await runs.port.request(fence, landMerge, `land/${commit}`, {
      branch,
      commit,
      tipCommit,
      message,
    });
    if (!landed) return { status: 'branchMoved', summary: `a person has put something on ${branch}` };

    table.saveLanding({
      planId: run.planId ?? '',
      project: run.project,
      nodeId: run.nodeId,
      commitId: commit,
    });
    return end(run, fence, { status: 'pass', summary: `merged into ${branch}` });
  }

  return {
    name: MERGE_CHECK,
    verifies: false,
    appliesTo: ({ kind }) => kind === 'task',
    title: (run) => `Merge the task ${table.taskIdOf(run.id)} into ${branchOf(run)}`,
    hookHandlers: lock.hookHandlers,
    activities: {
      takeMergeLock: (fence) =>
        runs.port.step(fence, () => {
          const run = runs.table.get(fence.runId);
          const branch = branchOf(run);
          return lock.take(run)
            ? { status: 'locked', branch }
            : { status: 'pending', waitingFor: `the merge before it into ${branch}` };
        }),
      mergeBranch: (fence) => whileLocked(fence, (run) => merge(run, fence)),
      verifyMerge: (fence, merged) =>
        whileLocked<Merged | MergeEnd>(fence, (run) => verify(run, fence, merged)),
      landMerge: (fence, merged) => whileLocked(fence, (run) => land(run, fence, merged)),
    },
  };
}
