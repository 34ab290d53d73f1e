import type { Turn, TurnError } from '../../protocol/turns.js';
import type { Hold, ResumeCause, RunView } from '../../protocol/workflows.js';
import { afterPrompt, type Counters, needPerson, promptLimit, times } from '../counters.js';
import { handoverLimit } from '../handover/trigger.js';

const LONGEST_BACKOFF_MS = 30 * 60 * 1000;

export type Response =
  | { kind: 'resume'; counters: Counters }
  | { kind: 'handover' }
  | { kind: 'person'; hold: Hold };

export interface Rung {
  /** How long the session has to be idle before the response. */
  afterIdleMs: number;
  response: Response;
}

export function causeOf(turn: Turn): ResumeCause {
  return turn.error?.cause ?? 'idle';
}

/** The retry ladder: what to do about a turn that left its run unfinished. */
export function chooseRung(turn: Turn, counters: Counters, view: RunView): Rung {
  const rung = turn.error ? errorRung(turn.error, counters, view) : idleRung(counters, view);
  const limit = rung.response.kind === 'resume' ? promptLimit(counters, view) : undefined;
  return limit ? { ...rung, response: { kind: 'person', hold: limit } } : rung;
}

function idleRung(counters: Counters, view: RunView): Rung {
  const { idle } = view.policy;
  const { resumes } = counters.ladder;
  const afterIdleMs = idle.thresholdMs;
  if (!idle.enabled) {
    return {
      afterIdleMs,
      response: person('no_progress', 'The session is idle, and resume_on_idle is off.'),
    };
  }
  if (resumes >= idle.maxRetries) {
    const what = `The session stops without changing a file, though it was resumed ${times(resumes)} and then replaced.`;
    return { afterIdleMs, response: lastRung(counters, view, person('no_progress', what)) };
  }
  return { afterIdleMs, response: resume(counters, { resumes: resumes + 1 }) };
}

function errorRung({ cause, message }: TurnError, counters: Counters, view: RunView): Rung {
  const { error } = view.policy;
  const { errorRetries } = counters.ladder;
  if (cause !== 'harness_crash') {
    return { afterIdleMs: 0, response: person('provider', `The model's provider failed: ${message}`) };
  }
  if (!error.enabled || errorRetries >= error.maxRetries) {
    const what = `The harness crashed ${times(errorRetries + 1)} with no progress in between.`;
    const giveUp = person('no_progress', what);
    return { afterIdleMs: 0, response: error.enabled ? lastRung(counters, view, giveUp) : giveUp };
  }

  // One crash is most often a restart of the agent, so the first resume comes at once.
  const backoffMs =
    errorRetries === 0 ? 0 : Math.min(error.backoffMs * 2 ** (errorRetries - 1), LONGEST_BACKOFF_MS);
  return { afterIdleMs: backoffMs, response: resume(counters, { errorRetries: errorRetries + 1 }) };
}

function lastRung(counters: Counters, view: RunView, giveUp: Response): Response {
  if (counters.ladder.handedOver) return giveUp;
  const limit = handoverLimit(counters, view);
  return limit ? { kind: 'person', hold: limit } : { kind: 'handover' };
}

function resume(counters: Counters, used: Partial<Counters['ladder']>): Response {
  return { kind: 'resume', counters: afterPrompt({ ...counters, ladder: { ...counters.ladder, ...used } }) };
}

function person(reason: string, what: string): Response {
  return { kind: 'person', hold: needPerson(reason, what) };
}
