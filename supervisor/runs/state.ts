import type { Hold } from '../../protocol/temporal/index.js';
import type { StoredRun } from './run.js';

export type ShownState = Pick<StoredRun, 'state' | 'reason' | 'detail'>;

/** The state of a live run. A hold that needs a person shows before any other. */
export function liveState(
  run: Pick<StoredRun, 'phase' | 'handover' | 'backoff' | 'sessionId'>,
  holds: Hold[],
): ShownState {
  const phase = run.handover === null ? run.phase : 'handover';
  const hold =
    holds.find(({ state }) => state === 'paused') ??
    holds.find(({ state }) => state === 'waiting') ??
    holds[0];
  if (hold) {
    const state = hold.state ?? (run.sessionId === null ? 'queued' : phase);
    return { state, reason: hold.reason, detail: hold.detail };
  }
  return { state: phase, reason: run.backoff === null ? null : 'backoff', detail: run.backoff };
}
