/** The first step of the checks. Work that cannot be committed is recorded under this name, like a failed check. */
export const COMMIT_CHECK = 'commit';
/** The check that is a workflow of its own. */
export const MERGE_CHECK = 'merge';

export interface CheckFailure {
  check: string;
  summary: string;
}

/** Where the checks of a reported result stand. */
export type CheckProgress =
  | { status: 'next'; check: string; title: string }
  | ({ status: 'failed' } & CheckFailure)
  /** It is nothing that the session could mend. */
  | { status: 'undecidable'; problem: string }
  | { status: 'rejected'; by: string }
  | { status: 'passed'; summary: string };

/** A merge in a task's worktree that is not on the plan's branch yet. */
export interface Merged {
  status: 'merged';
  commit: string;
  tipCommit: string;
  /** The command that it has still to pass. */
  verify: string | null;
  /** `commit` holds what that command has changed. */
  hasFixes: boolean;
}

export interface MergeEnd {
  status: 'landed' | 'failed' | 'branchMoved';
  summary: string;
}
