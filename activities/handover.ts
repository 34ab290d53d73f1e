import { HalError } from '../protocol/errors.js';
import {
  completeNotes,
  promptSession,
  requestKey,
  snapshotRef,
  stopSession,
  takeSnapshot,
} from '../protocol/requests.js';
import type { Basis, HandoverCause } from '../protocol/workflows.js';
import { type LiveRun, type LiveRuns, type RunRequests, sessionOf } from './node-requests.js';

export interface HandoverRecords extends LiveRuns {
  /** Does nothing if the run has moved on from `basis`, or a handover is pending. */
  beginHandover(basis: Basis, cause: HandoverCause): void;
  callOffHandover(runId: string): void;
  recordNotesAsked(runId: string): void;
  wasAskedForNotes(runId: string): boolean;
  recordSnapshot(runId: string, ref: string): void;
}

export interface HandoverActivities {
  beginHandover(basis: Basis, cause: HandoverCause): Promise<void>;
  callOffHandover(basis: Basis): Promise<void>;
  /** Gives the prompt's key, or null if the session is too broken to be asked. */
  askForNotes(basis: Basis): Promise<string | null>;
  stopSession(basis: Basis): Promise<void>;
  completeNotes(basis: Basis): Promise<{ added: boolean }>;
  /** `tree` holds the files after the old session's latest change, if it has made one. */
  snapshotHandover(basis: Basis): Promise<{ ref: string; tree: string | null }>;
}

export function handoverActivities(ports: {
  runs: HandoverRecords;
  requests: RunRequests;
  prompts: { handover(run: LiveRun): string };
}): HandoverActivities {
  const { runs, requests, prompts } = ports;
  const stepOf = ({ sessionNumber }: LiveRun, step: string): string => `session/${sessionNumber}/${step}`;

  return {
    beginHandover: async (basis, cause) => runs.beginHandover(basis, cause),
    callOffHandover: async (basis) => runs.callOffHandover(runs.current(basis).id),

    async askForNotes(basis) {
      const run = runs.current(basis);
      const step = stepOf(run, 'handover');
      try {
        await requests.send(basis, promptSession, step, {
          sessionId: sessionOf(run),
          text: prompts.handover(run),
        });
      } catch (error) {
        if (error instanceof HalError && error.code === 'harness_failed') return null;
        throw error;
      }
      runs.recordNotesAsked(run.id);
      return requestKey(run.id, step);
    },

    async stopSession(basis) {
      const run = runs.current(basis);
      await requests.send(basis, stopSession, stepOf(run, 'stop'), { sessionId: sessionOf(run) });
    },

    async completeNotes(basis) {
      const run = runs.current(basis);
      return requests.send(basis, completeNotes, stepOf(run, 'notes'), {
        sessionId: sessionOf(run),
        asked: runs.wasAskedForNotes(run.id),
      });
    },

    async snapshotHandover(basis) {
      const run = runs.current(basis);
      const label = `handover-${run.sessionNumber}`;
      const { sessionTree: tree } = await requests.send(basis, takeSnapshot, stepOf(run, 'snapshot'), {
        label,
        sessionId: sessionOf(run),
      });
      const ref = snapshotRef(run.id, label);
      runs.recordSnapshot(run.id, ref);
      return { ref, tree };
    },
  };
}
