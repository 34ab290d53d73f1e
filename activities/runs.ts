import type { Basis, Hold, Reason, RunHandle, RunView } from '../protocol/workflows.js';
import type { LiveRuns } from './node-requests.js';

/** Each change does nothing if the run has moved on from `basis`: its workflow then reads why. */
export interface RunRecords extends LiveRuns {
  read(handle: RunHandle): RunView;
  showBackoff(basis: Basis, detail: string): void;
  holdForPerson(basis: Basis, hold: Hold): void;
  fail(basis: Basis, reason: Reason, detail: string): void;
}

export interface RunActivities {
  readView(handle: RunHandle): Promise<RunView>;
  showBackoff(basis: Basis, detail: string): Promise<void>;
  holdRun(basis: Basis, hold: Hold): Promise<void>;
  failRun(basis: Basis, reason: 'start_failed' | 'check_failed', detail: string): Promise<void>;
}

export function runActivities(runs: RunRecords): RunActivities {
  return {
    readView: async (handle) => runs.read(handle),
    showBackoff: async (basis, detail) => runs.showBackoff(basis, detail),
    holdRun: async (basis, hold) => runs.holdForPerson(basis, hold),
    failRun: async (basis, reason, detail) => runs.fail(basis, reason, detail),
  };
}
