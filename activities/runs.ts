import type { FencingToken, Hold, Reason, RunHandle, RunView } from '../protocol/temporal/index.js';
import type { LiveRuns } from './node-requests.js';

/** Each change does nothing if the run has moved on from `fence`: its workflow then reads why. */
export interface RunRecords extends LiveRuns {
  read(handle: RunHandle): RunView;
  showBackoff(fence: FencingToken, detail: string): void;
  holdForPerson(fence: FencingToken, hold: Hold): void;
  fail(fence: FencingToken, reason: Reason, detail: string): void;
}

export interface RunActivities {
  readView(handle: RunHandle): Promise<RunView>;
  showBackoff(fence: FencingToken, detail: string): Promise<void>;
  holdRun(fence: FencingToken, hold: Hold): Promise<void>;
  failRun(fence: FencingToken, reason: 'start_failed' | 'check_failed', detail: string): Promise<void>;
}

export function runActivities(runs: RunRecords): RunActivities {
  return {
    readView: async (handle) => runs.read(handle),
    showBackoff: async (fence, detail) => runs.showBackoff(fence, detail),
    holdRun: async (fence, hold) => runs.holdForPerson(fence, hold),
    failRun: async (fence, reason, detail) => runs.fail(fence, reason, detail),
  };
}
