import type { GateOutcome } from '../protocol/records/gates.js';
import type {
  Answer,
  CheckProgress,
  FencingToken,
  Hold,
  Merged,
  MergeEnd,
} from '../protocol/temporal/index.js';

/** Each of these does nothing if the run has moved on from `fence`. */
export interface CheckActivities {
  readChecks(fence: FencingToken): Promise<Answer<CheckProgress>>;
  runCheck(fence: FencingToken, check: string): Promise<Answer<CheckProgress>>;
  /** A reviewed run's work is put to a person, who accepts or rejects it. Any other run gets the hold. */
  askPerson(fence: FencingToken, hold: Hold): Promise<Answer<CheckProgress>>;
  /** Gives whether the run has ended so. */
  rollBack(fence: FencingToken): Promise<boolean>;
  completeRun(fence: FencingToken): Promise<void>;
}

/** All but the first answer `interrupted` if the run has lost the lock. A `MergeEnd` is recorded as its check's result. */
export interface MergeActivities {
  takeMergeLock(fence: FencingToken): Promise<Answer<{ status: 'locked'; branch: string }>>;
  mergeBranch(fence: FencingToken): Promise<Answer<Merged | MergeEnd>>;
  verifyMerge(fence: FencingToken, merged: Merged): Promise<Answer<Merged | MergeEnd>>;
  landMerge(fence: FencingToken, merged: Merged): Promise<Answer<MergeEnd>>;
}

/** Both do nothing once a later round has begun. */
export interface GateActivities {
  checkGate(
    fence: FencingToken,
    round: number,
    index: number,
  ): Promise<Answer<{ status: 'checked'; outcome: GateOutcome }>>;
  recordGates(fence: FencingToken, round: number, outcomes: GateOutcome[]): Promise<void>;
}
