import type { ResultCommit } from '../../protocol/requests/index.js';
import type { FencingToken, Pending } from '../../protocol/temporal/index.js';
import type { StoredRun } from '../runs/index.js';

/** One pass of the checks over one commit. A turn gets another if verify has fixed files. */
export interface Attempt {
  id: string;
  result: ResultCommit | null;
  /** Its commit holds what verify has changed in the attempt before. */
  hasFixes: boolean;
  /** Set if the run has weakened its own checks: the sentence that says how. It is then not `verified`. */
  doubt: string | null;
  /** The person who has taken the commit as it is, so that the checks which would verify it are left out. */
  acceptedBy: string | null;
  /** The approval that asks a person about its doubt. */
  approvalId: string | null;
}

export type CommittedAttempt = Attempt & { result: ResultCommit };

export type CheckResult =
  | { status: 'pass'; summary: string }
  /** `summary` is for people and for Temporal's history; `feedback` is for the model. */
  | { status: 'feedback'; summary: string; feedback: string };

/** `superseded` says that the check has opened a new attempt. */
export type CheckAnswer =
  | CheckResult
  | Pending
  | { status: 'superseded' }
  | { status: 'undecidable'; problem: string };

/** Something that a reported result has to pass. It is one step of the `checks` workflow. */
export interface Check {
  name: string;
  /** Whether passing it makes a run `verified`. */
  verifies: boolean;
  appliesTo(run: StoredRun, attempt: Attempt): boolean;
  /** What the Temporal UI calls its step. */
  title(run: StoredRun): string;
  /** After `pending` it is asked again with the run's next signal. Only a check that is a workflow has none. */
  evaluate?(run: StoredRun, attempt: CommittedAttempt, fence: FencingToken): Promise<CheckAnswer>;
}
