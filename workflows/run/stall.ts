import type { SessionClock } from '../../protocol/requests/index.js';
import type { TurnError } from '../../protocol/turns.js';
import type { Policy } from '../../protocol/temporal/index.js';

export type Watch = { lookAgainInMs: number } | { stall: TurnError };

/** Whether a busy session has been silent for too long, and else when it could have been at the earliest. */
export function judgeSilence(
  { quietMs, toolRunning }: NonNullable<SessionClock['busy']>,
  { stall }: Policy,
): Watch {
  const limitMs = toolRunning ? stall.toolMs : stall.modelMs;
  if (quietMs < limitMs) {
    // A tool may begin or end meanwhile, and the other limit then holds.
    return { lookAgainInMs: Math.min(limitMs - quietMs, stall.toolMs, stall.modelMs) };
  }
  const minutes = Math.round(quietMs / 600) / 100;
  const what = toolRunning ? 'A tool has shown no sign of life' : 'The model has sent nothing';
  return { stall: { cause: 'stalled', message: `${what} for ${minutes} minutes.` } };
}
