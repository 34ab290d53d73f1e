import { HalError } from '../protocol/errors.js';
import {
  completeNotes,
  promptSession,
  requestKey,
  snapshotRef,
  stopSession,
  takeSnapshot,
} from '../protocol/requests/index.js';
import type { FencingToken, HandoverCause } from '../protocol/temporal/index.js';
import { type LiveRun, type LiveRuns, type RunRequests, sessionOf } from './node-requests.js';

export interface HandoverRecords extends LiveRuns {
  /** Does nothing if the run has moved on from `fence`, or a handover is pending. */
  beginHandover(fence: FencingToken, cause: HandoverCause): void;
  callOffHandover(runId: string): void;
  recordNotesAsked(runId: string): void;
  wasAskedForNotes(runId: string): boolean;
  recordSnapshot(runId: string, ref: string): void;
}

export interface HandoverActivities {
  beginHandover(fence: FencingToken, cause: HandoverCause): Promise<void>;
  callOffHandover(fence: FencingToken): Promise<void>;
  /** Gives the prompt's key, or null if the session is too broken to be asked. */
  askForNotes(fence: FencingToken): Promise<string | null>;
  stopSession(fence: FencingToken): Promise<void>;
  completeNotes(fence: FencingToken): Promise<{ added: boolean }>;
  /** `tree` holds the files after the old session's latest change, if it has made one. */
  snapshotHandover(fence: FencingToken): Promise<{ ref: string; tree: string | null }>;
}

export function handoverActivities(ports: {
  runs: HandoverRecords;
  requests: RunRequests;
  prompts: { handover(run: LiveRun): string };
}): HandoverActivities {
  const { runs, requests, prompts } = ports;
  const stepOf = ({ sessionNumber }: LiveRun, step: string): string => `session/${sessionNumber}/${step}`;

  return {
    beginHandover: async (fence, cause) => runs.beginHandover(fence, cause),
    callOffHandover: async (fence) => runs.callOffHandover(runs.current(fence).id),

    async askForNotes(fence) {
      const run = runs.current(fence);
      const step = stepOf(run, 'handover');
      try {
        await requests.send(fence, promptSession, step, {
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

    async stopSession(fence) {
      const run = runs.current(fence);
      await requests.send(fence, stopSession, stepOf(run, 'stop'), { sessionId: sessionOf(run) });
    },

    async completeNotes(fence) {
      const run = runs.current(fence);
      return requests.send(fence, completeNotes, stepOf(run, 'notes'), {
        sessionId: sessionOf(run),
        asked: runs.wasAskedForNotes(run.id),
      });
    },

    async snapshotHandover(fence) {
      const run = runs.current(fence);
      const label = `handover-${run.sessionNumber}`;
      const { sessionTree: tree } = await requests.send(fence, takeSnapshot, stepOf(run, 'snapshot'), {
        label,
        sessionId: sessionOf(run),
      });
      const ref = snapshotRef(run.id, label);
      runs.recordSnapshot(run.id, ref);
      return { ref, tree };
    },
  };
}
