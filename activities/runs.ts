import { type Beginning, beginRun } from '../protocol/requests.js';
import type { Basis, Hold, RunHandle, RunView } from '../protocol/workflows.js';
import type { LiveRuns, RunRequests } from './node-requests.js';

/** Each change does nothing if the run has moved on from `basis`: its workflow then reads why. */
export interface RunRecords extends LiveRuns {
  read(handle: RunHandle): RunView;
  recordBeginning(runId: string, beginning: Beginning): void;
  showBackoff(basis: Basis, detail: string): void;
  holdForPerson(basis: Basis, hold: Hold): void;
  failToStart(basis: Basis, detail: string): void;
}

export interface RunActivities {
  readView(handle: RunHandle): Promise<RunView>;
  beginRun(basis: Basis): Promise<void>;
  showBackoff(basis: Basis, detail: string): Promise<void>;
  holdRun(basis: Basis, hold: Hold): Promise<void>;
  failRun(basis: Basis, detail: string): Promise<void>;
}

export function runActivities(runs: RunRecords, requests: RunRequests): RunActivities {
  return {
    readView: async (handle) => runs.read(handle),
    showBackoff: async (basis, detail) => runs.showBackoff(basis, detail),
    holdRun: async (basis, hold) => runs.holdForPerson(basis, hold),
    failRun: async (basis, detail) => runs.failToStart(basis, detail),

    async beginRun(basis) {
      const { id, project } = runs.current(basis);
      runs.recordBeginning(id, await requests.send(basis, beginRun, 'begin', { project }));
    },
  };
}
