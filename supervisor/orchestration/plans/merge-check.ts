import { randomUUID } from 'node:crypto';
import type { Check, CheckResult, CommittedAttempt } from '../../../activities/index.js';
import { describeJobEnd } from '../../../protocol/events/index.js';
import {
  landMerge,
  type Merge,
  MERGE_JOB,
  mergePlanBranch,
  planBranch,
} from '../../../protocol/requests/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { FencingToken } from '../../../protocol/workflows/index.js';
import { commitVerifyFixes, startVerifyJob } from '../../checks/index.js';
import { type Capability, type HookHandler, on } from '../../core/index.js';
import { describeOutput, jobEnded } from '../../nodes/index.js';
import type { RunRow } from '../../runs/index.js';
import { type Merged, MergeLock, type MergeLockDeps } from './merge-lock.js';
import type { PlanTable } from './table.js';

/** A command that kills its own shell looks like a reboot, and would be run again for ever. */
const MOST_LOSSES = 5;

const PENDING = { result: 'pending' } as const;
type Outcome = CheckResult | typeof PENDING;

function feedbackOn(merge: Exclude<Merge, { outcome: 'merged' }>, branch: string): CheckResult {
  if (merge.outcome === 'refused') {
    const feedback = `git refused to merge ${branch} into your branch:\n\n${merge.why}`;
    return { result: 'feedback', summary: oneLine(merge.why, 200), feedback };
  }
  const files = merge.files.join(', ');
  const feedback =
    `Other tasks have changed ${branch} since you began. Merging it into your branch gave a conflict in: ${files}. ` +
    "Resolve each so that both your change and the other's stay. A text file that both sides changed has conflict markers. " +
    'A binary file, or one that a side deleted or renamed, has none: `git status` shows what each side did. ' +
    'Mark each as resolved with `git add`, or with `git rm` if it is to go, and commit.';
  return { result: 'feedback', summary: `conflict in ${oneLine(files, 200)}`, feedback };
}

/**
 * A task's last check. The plan's branch is merged into the task's worktree and verified there, where the session can
 * repair it, so that the branch itself only ever gets what has passed.
 */
export class MergeCheck implements Check, Capability {
  readonly hookHandlers: HookHandler[];
  readonly name = 'merge';
  readonly verifies = false;
  readonly turns: MergeLock;

  constructor(private readonly deps: MergeLockDeps & { table: PlanTable }) {
    this.turns = new MergeLock(deps);
    this.hookHandlers = [
      on(jobEnded, ({ jobId, runId }) => {
        if (runId !== null && jobId.startsWith(MERGE_JOB))
          deps.runs.lifecycle.change(runId, { news: 'the merge is verified' });
      }),
    ];
  }

  appliesTo({ id }: { id: string }): boolean {
    return this.deps.runs.table.get(id).plan_id !== null;
  }

  async evaluate({ id }: { id: string }, attempt: CommittedAttempt, fence: FencingToken): Promise<Outcome> {
    const run = this.deps.runs.table.get(id);
    // If the run has moved on, its workflow has news to read.
    if (!this.deps.runs.port.isCurrent(fence) || !this.turns.take(run)) return PENDING;

    const outcome = await this.proceed(run, attempt, fence);
    if (outcome.result !== 'pending') this.turns.release(run);
    return outcome;
  }

  private async proceed(run: RunRow, attempt: CommittedAttempt, fence: FencingToken): Promise<Outcome> {
    const branch = planBranch(run.plan_id ?? '');
    const earlier = this.turns.mergedBy(run.id);
    const merged =
      earlier?.attemptId === attempt.id ? earlier : await this.merge(run, attempt, branch, fence);
    if ('result' in merged) return merged;

    const verified = await this.verify(run, merged, branch, fence);
    if ('result' in verified) return verified;

    const message = `Merge the task ${this.deps.table.taskIdOf(run.id)}\n\n${oneLine(run.goal ?? '', 300)}`;
    const { commit, tipCommit } = verified;
    const { landed } = await this.deps.runs.requests.send(fence, landMerge, `land/${commit}`, {
      branch,
      commit,
      tipCommit,
      message,
    });
    if (landed) {
      const { plan_id, project, node_id } = run;
      this.deps.table.saveLanding({ plan_id: plan_id ?? '', project, node_id, commit_id: commit });
      return { result: 'pass', summary: `merged into ${branch}` };
    }
    // A person has put something on the branch.
    return this.turns.save(run.id, null) ? this.proceed(run, attempt, fence) : PENDING;
  }

  private async merge(
    run: RunRow,
    attempt: CommittedAttempt,
    branch: string,
    fence: FencingToken,
  ): Promise<Merged | Outcome> {
    const label = `work-${attempt.id}`;
    const args = { branch, label, commit: attempt.result.commit };
    const merge = await this.deps.runs.requests.send(fence, mergePlanBranch, label, args);
    if (merge.outcome !== 'merged') return feedbackOn(merge, branch);

    const jobId = merge.needsVerify && run.verify !== null ? MERGE_JOB + randomUUID() : null;
    const merged = {
      attemptId: attempt.id,
      commit: merge.commit,
      tipCommit: merge.tipCommit,
      jobId,
      losses: 0,
    };
    return this.turns.save(run.id, merged) ? merged : PENDING;
  }

  /** Gives the merge that may land, with any fixes that verify has made to it. */
  private async verify(
    run: RunRow,
    merged: Merged,
    branch: string,
    fence: FencingToken,
  ): Promise<Merged | Outcome> {
    const { jobs, runs } = this.deps;
    const { jobId, commit, losses, hasFixes } = merged;
    if (jobId === null) return merged;
    const verifyAgain = async (changes: Partial<Merged>): Promise<Merged | Outcome> => {
      const again = { ...merged, ...changes, jobId: MERGE_JOB + randomUUID() };
      return this.turns.save(run.id, again) ? this.verify(run, again, branch, fence) : PENDING;
    };

    const end = jobs.endOf(jobId);
    if (!end)
      return startVerifyJob({ runs, jobs }, { jobId, commit, target: 'result' }, fence).then(() => PENDING);
    if (end.exitCode === 0) {
      const fixed = hasFixes ? null : await commitVerifyFixes(runs, { jobId, commit }, fence);
      if (fixed?.outcome === 'refused')
        return { result: 'feedback', summary: fixed.summary, feedback: fixed.feedback };
      return fixed ? verifyAgain({ commit: fixed.commit, hasFixes: true }) : merged;
    }
    if ((end.outcome === 'lost' || end.outcome === 'cancelled') && losses < MOST_LOSSES)
      return verifyAgain({ losses: losses + 1 });
    return {
      result: 'feedback',
      summary: `after the merge, \`${oneLine(run.verify ?? '', 80)}\` ${describeJobEnd(end)}`,
      feedback: `Your work passed by itself. Hal then merged the other tasks' work from ${branch} into your files, and now \`${run.verify}\` ${describeJobEnd(end)}. ${describeOutput(end)}`,
    };
  }
}
