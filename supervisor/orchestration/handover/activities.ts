import type { HandoverActivities } from '../../../activities/index.js';
import { codeOf } from '../../../protocol/errors.js';
import { runSnapshot } from '../../../protocol/events/index.js';
import {
  completeNotes,
  promptSession,
  requestKey,
  snapshotRef,
  stopSession,
  takeSnapshot,
} from '../../../protocol/requests/index.js';
import { sessionIdOf, type StoredRun } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import type { Prompts } from '../sessions/prompts.js';

/** Each key holds the old session's number, so a handover that is run again repeats nothing. */
const stepOf = ({ sessionNumber }: StoredRun, step: string): string => `session/${sessionNumber}/${step}`;

export function handoverActivities(
  { runs: { port, lifecycle }, sessions, usageGate }: OrchestrationServices,
  prompts: Prompts,
): Omit<HandoverActivities, 'beginHandover'> {
  return {
    callOffHandover: async (fence) => lifecycle.change(port.current(fence).id, { set: { handover: null } }),

    async askForNotes(fence) {
      const run = port.current(fence);
      const { turn } = sessions.viewOf(sessionIdOf(run));
      const refusedTurn = turn?.error?.cause === 'usage_limit' ? turn.id : undefined;
      // A person may be taking the run away from a usage limit, and must not be kept waiting for its end.
      const isRequested = run.handover === 'requested';
      if (isRequested && refusedTurn !== undefined) return null;
      const model = isRequested ? null : usageGate.admit(run.id).model;
      const again = run.askedForNotes && refusedTurn !== undefined ? `/after/${refusedTurn}` : '';
      const [step, text] = [stepOf(run, `handover${again}`), prompts.handover(run)];
      try {
        await port.request(fence, promptSession, step, { sessionId: sessionIdOf(run), text, model });
      } catch (error) {
        if (codeOf(error) === 'harness_failed') return null;
        throw error;
      }
      lifecycle.change(run.id, { set: { askedForNotes: true } });
      return requestKey(run.id, step);
    },

    async stopSession(fence) {
      const run = port.current(fence);
      await port.request(fence, stopSession, stepOf(run, 'stop'), { sessionId: sessionIdOf(run) });
    },

    async completeNotes(fence) {
      const run = port.current(fence);
      const args = { sessionId: sessionIdOf(run), asked: run.askedForNotes };
      return port.request(fence, completeNotes, stepOf(run, 'notes'), args);
    },

    async snapshotHandover(fence) {
      const run = port.current(fence);
      const args = { label: `handover-${run.sessionNumber}`, sessionId: sessionIdOf(run) };
      const { sessionTree: tree } = await port.request(fence, takeSnapshot, stepOf(run, 'snapshot'), args);
      const ref = snapshotRef(run.id, args.label);
      lifecycle.record(run, runSnapshot, { ref, dirty: false }, ref);
      return { ref, tree };
    },
  };
}
