import type { Hold } from '../../protocol/workflows/index.js';
import type { RunRow } from './row.js';

export type ShownState = Pick<RunRow, 'state' | 'reason' | 'detail'>;

/** The state of a live run. A hold that needs a person shows before any other. */
export function liveState(
  run: Pick<RunRow, 'phase' | 'handover' | 'backoff' | 'session_id'>,
  holds: Hold[],
): ShownState {
  const phase = run.handover === null ? run.phase : 'handover';
  const hold =
    holds.find(({ state }) => state === 'paused') ??
    holds.find(({ state }) => state === 'waiting') ??
    holds[0];
  if (hold) {
    const state = hold.state ?? (run.session_id === null ? 'queued' : phase);
    return { state, reason: hold.reason, detail: hold.detail };
  }
  return { state: phase, reason: run.backoff === null ? null : 'backoff', detail: run.backoff };
}
