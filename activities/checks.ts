import { pinCommit, type PinnedCommit } from '../protocol/requests.js';
import type { Basis, CheckVerdict } from '../protocol/workflows.js';
import type { LiveRun, LiveRuns, RunRequests } from './node-requests.js';

/** One pass of the checks over one commit. A turn gets another only if a check of it was lost. */
export interface Attempt {
  id: string;
  /** Counts the attempts of the turn from 1. */
  number: number;
  pinned: PinnedCommit | null;
  /** A person has taken the commit as it is, so the checks that would verify it are left out. */
  isAccepted: boolean;
}

export type CheckResult =
  | { result: 'pass'; summary: string }
  /** `summary` is for people and for Temporal's history; `feedback` is for the model. */
  | { result: 'feedback'; summary: string; feedback: string };

export interface Check {
  name: string;
  /** Whether passing it makes a run `verified`. */
  verifies: boolean;
  appliesTo(run: LiveRun): boolean;
  /** Asked again and again for one attempt. After `pending`, the check has to wake the run when it knows more. */
  evaluate(run: LiveRun, attempt: Attempt, basis: Basis): Promise<CheckResult | { result: 'pending' }>;
}

export interface Attempts {
  /** The turn's attempt, which is opened if there is none. */
  current(basis: Basis): Attempt;
  pin(attemptId: string, pinned: PinnedCommit): void;
  resultOf(attemptId: string, check: string): CheckResult | undefined;
  record(attemptId: string, check: string, result: CheckResult): void;
}

export interface CheckedRuns extends LiveRuns {
  showVerifying(basis: Basis): void;
  /** Does nothing if the run has moved on from `basis`, or has a message to deliver. */
  complete(basis: Basis, outcome: PinnedCommit & { verified: boolean }): void;
}

export interface CheckActivities {
  runChecks(basis: Basis): Promise<CheckVerdict>;
  completeRun(basis: Basis): Promise<void>;
}

export function checkActivities(ports: {
  runs: CheckedRuns;
  requests: RunRequests;
  attempts: Attempts;
  checks: Check[];
}): CheckActivities {
  const { runs, requests, attempts, checks } = ports;

  async function pinnedAttempt(basis: Basis): Promise<Attempt & { pinned: PinnedCommit }> {
    const attempt = attempts.current(basis);
    const label = `check-${attempt.id}`;
    const pinned = attempt.pinned ?? (await requests.send(basis, pinCommit, label, { label }));
    attempts.pin(attempt.id, pinned);
    return { ...attempt, pinned };
  }

  function checksFor(run: LiveRun, { isAccepted }: Attempt): Check[] {
    return checks.filter((check) => check.appliesTo(run) && !(isAccepted && check.verifies));
  }

  return {
    async runChecks(basis) {
      const run = runs.current(basis);
      runs.showVerifying(basis);
      const attempt = await pinnedAttempt(basis);

      for (const check of checksFor(run, attempt)) {
        const outcome =
          attempts.resultOf(attempt.id, check.name) ?? (await check.evaluate(run, attempt, basis));
        if (outcome.result === 'pending') return { result: 'pending', check: check.name };

        attempts.record(attempt.id, check.name, outcome);
        if (outcome.result === 'feedback')
          return { result: 'feedback', check: check.name, summary: outcome.summary };
      }
      return { result: 'pass' };
    },

    async completeRun(basis) {
      const run = runs.current(basis);
      const attempt = await pinnedAttempt(basis);
      runs.complete(basis, {
        ...attempt.pinned,
        verified: checksFor(run, attempt).some(({ verifies }) => verifies),
      });
    },
  };
}
