import {
  commitResult,
  type CommitOutcome,
  type CommitArgs,
  type RunArgs,
  type ResultCommit,
} from '../protocol/requests/index.js';
import type { FencingToken, CheckVerdict } from '../protocol/workflows/index.js';
import type { LiveRun, LiveRuns, RunRequests } from './node-requests.js';

/** The name under which a result that cannot be made is recorded, like a failed check. */
export const COMMIT_CHECK = 'commit';

/** One pass of the checks over one commit. A turn gets another if a check was lost, or verify has fixed files. */
export interface Attempt {
  id: string;
  /** Counts the attempts of the turn from 1. */
  number: number;
  result: ResultCommit | null;
  /** Its commit holds what verify has changed in the attempt before. */
  hasFixes: boolean;
  /** Why passing its checks does not make it verified. */
  doubt: string | null;
  /** A person has taken the commit as it is, so the checks that would verify it are left out. */
  isAccepted: boolean;
}

export type CommittedAttempt = Attempt & { result: ResultCommit };

export type CheckResult =
  | { result: 'pass'; summary: string }
  /** `summary` is for people and for Temporal's history; `feedback` is for the model. */
  | { result: 'feedback'; summary: string; feedback: string };

export interface Check {
  name: string;
  /** Whether passing it makes a run `verified`. */
  verifies: boolean;
  appliesTo(run: LiveRun, attempt: Attempt): boolean;
  /**
   * Asked again and again for one attempt. After `pending`, the check has to wake the run when it knows more.
   * `superseded` says that it has opened a new attempt.
   */
  evaluate(
    run: LiveRun,
    attempt: CommittedAttempt,
    fence: FencingToken,
  ): Promise<CheckResult | { result: 'pending' | 'superseded' }>;
}

export interface Attempts {
  /** The turn's attempt, which is opened if there is none. */
  current(fence: FencingToken): Attempt;
  saveCommit(attemptId: string, committing: CommitOutcome): void;
  resultOf(attemptId: string, check: string): CheckResult | undefined;
  record(attemptId: string, check: string, result: CheckResult): void;
}

export interface CheckedRuns extends LiveRuns {
  showVerifying(fence: FencingToken): void;
  commitOrderOf(runId: string): Omit<CommitArgs, keyof RunArgs | 'label'>;
  /** Does nothing if the run has moved on from `fence`, or has a message to deliver. */
  complete(fence: FencingToken, attempt: CommittedAttempt, wasChecked: boolean): void;
}

export interface CheckActivities {
  runChecks(fence: FencingToken): Promise<CheckVerdict>;
  completeRun(fence: FencingToken): Promise<void>;
}

export function checkActivities(ports: {
  runs: CheckedRuns;
  requests: RunRequests;
  attempts: Attempts;
  checks: Check[];
}): CheckActivities {
  const { runs, requests, attempts, checks } = ports;

  async function commit({ id }: Attempt, fence: FencingToken): Promise<void> {
    const order = { ...runs.commitOrderOf(fence.runId), label: `check-${id}` };
    attempts.saveCommit(id, await requests.send(fence, commitResult, `commit/${id}`, order));
  }

  function applies(check: Check, run: LiveRun, attempt: Attempt): boolean {
    return check.appliesTo(run, attempt) && !(attempt.isAccepted && check.verifies);
  }

  async function runChecks(fence: FencingToken): Promise<CheckVerdict> {
    const run = runs.current(fence);
    runs.showVerifying(fence);
    const { result, ...attempt } = attempts.current(fence);
    const refusal = attempts.resultOf(attempt.id, COMMIT_CHECK);
    if (refusal) return { result: 'feedback', check: COMMIT_CHECK, summary: refusal.summary };
    if (!result) return commit({ ...attempt, result }, fence).then(() => runChecks(fence));

    for (const check of checks) {
      // An earlier check may have cast a doubt on it.
      const now = { ...attempts.current(fence), result };
      if (now.id !== attempt.id) return runChecks(fence);
      if (!applies(check, run, now)) continue;

      const outcome = attempts.resultOf(now.id, check.name) ?? (await check.evaluate(run, now, fence));
      if (outcome.result === 'superseded') return runChecks(fence);
      if (outcome.result !== 'pass' && outcome.result !== 'feedback')
        return { result: 'pending', check: check.name };

      attempts.record(now.id, check.name, outcome);
      if (outcome.result === 'feedback')
        return { result: 'feedback', check: check.name, summary: outcome.summary };
    }
    return { result: 'pass' };
  }

  return {
    runChecks,

    async completeRun(fence) {
      const run = runs.current(fence);
      const attempt = attempts.current(fence);
      const { result } = attempt;
      if (result)
        runs.complete(
          fence,
          { ...attempt, result },
          checks.some((check) => check.verifies && applies(check, run, attempt)),
        );
    },
  };
}
