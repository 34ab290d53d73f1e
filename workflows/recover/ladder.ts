import type { Turn, TurnError } from '../../protocol/turns.js';
import {
  exponentialMs,
  type HandoverCause,
  type Hold,
  type Reason,
  type ResumeCause,
  type RunView,
} from '../../protocol/temporal/index.js';
import { afterPrompt, type Counters, needPerson, promptLimit, times } from '../counters.js';
import { handoverLimit } from '../handover/trigger.js';

const LONGEST_BACKOFF_MS = 30 * 60 * 1000;

const UNUSABLE = {
  auth: "The model's provider refuses the node's key or sign-in",
  quota: 'The account has no quota left',
  model_unavailable: 'The model is not available',
};

export type Response =
  | { kind: 'resume'; counters: Counters; model?: string }
  | { kind: 'handover'; cause: HandoverCause }
  | { kind: 'person'; hold: Hold };

export interface Rung {
  /** How long the session has to be idle before the response. */
  afterIdleMs: number;
  response: Response;
}

export function causeOf({ error, interruptedBy }: Turn): ResumeCause {
  return error?.cause ?? (interruptedBy ? 'interrupted' : 'idle');
}

/** The retry ladder: what to do about a turn that left its run unfinished. */
export function chooseRung(turn: Turn, counters: Counters, view: RunView): Rung {
  const rung = new Ladder(counters, view).rungFor(turn);
  const isCounted = rung.response.kind === 'resume' && rung.response.counters.prompts > counters.prompts;
  const limit = isCounted ? promptLimit(counters, view) : undefined;
  return limit ? { ...rung, response: { kind: 'person', hold: limit } } : rung;
}

class Ladder {
  constructor(
    private readonly counters: Counters,
    private readonly view: RunView,
  ) {}

  rungFor({ error, interruptedBy }: Turn): Rung {
    if (this.view.limitFallback === 'leaving' && (error || interruptedBy)) return this.passUsageGate();
    // Hal itself cut the turn short, as for a pause: that is no fault of the session.
    if (!error) return interruptedBy ? atOnce(this.resume({})) : this.idle();

    switch (error.cause) {
      case 'stalled':
      case 'looping':
        return atOnce(this.resumeOrGiveUp(error.message));
      case 'context_overflow':
      case 'bad_history':
        return atOnce(this.handOver(error.cause));
      case 'usage_limit':
        return this.passUsageGate();
      case 'auth':
      case 'quota':
      case 'model_unavailable':
        return atOnce(this.fallBack(error.cause, error.message));
      case 'rejected':
        return atOnce(person('provider', `The model's provider rejects the request: ${error.message}`));
      case 'rate_limit':
      case 'provider':
      case 'harness_crash':
        return this.retry(error);
    }
  }

  /** The supervisor holds the run until its usage limit ends, or changes its model. Neither uses anything up. */
  private passUsageGate(): Rung {
    return atOnce({ kind: 'resume', counters: this.counters });
  }

  private idle(): Rung {
    const { enabled, thresholdMs } = this.view.policy.idle;
    const response = enabled
      ? this.resumeOrGiveUp('The session stops without changing a file.')
      : person('no_progress', 'The session is idle, and resume_on_idle is off.');
    return { afterIdleMs: thresholdMs, response };
  }

  private resumeOrGiveUp(what: string): Response {
    const { resumes } = this.counters.ladder;
    if (resumes < this.view.policy.idle.maxRetries) return this.resume({ resumes: resumes + 1 });
    return this.lastRung(
      person('no_progress', `${what} It was resumed ${times(resumes)}, and then replaced.`),
    );
  }

  private retry({ cause, message, retryAfterMs }: TurnError): Rung {
    const { enabled, maxRetries, backoffMs } = this.view.policy.error;
    const { errorRetries } = this.counters.ladder;
    const isCrash = cause === 'harness_crash';

    if (!enabled || errorRetries >= maxRetries) {
      const what = `The ${isCrash ? 'harness' : "model's provider"} failed ${times(errorRetries + 1)} with no progress: ${message}`;
      const giveUp = person(isCrash ? 'no_progress' : 'provider', what);
      // A new session would meet the same rate limit.
      return atOnce(enabled && cause !== 'rate_limit' ? this.lastRung(giveUp) : giveUp);
    }
    // One crash is most often a restart of the agent, so its resume comes at once.
    const doublings = isCrash ? errorRetries - 1 : errorRetries;
    const backoff = { firstMs: backoffMs, ceilingMs: LONGEST_BACKOFF_MS };
    const waitMs = retryAfterMs ?? (doublings < 0 ? 0 : exponentialMs(doublings, backoff));
    return {
      afterIdleMs: Math.min(waitMs, LONGEST_BACKOFF_MS),
      response: this.resume({ errorRetries: errorRetries + 1 }),
    };
  }

  private fallBack(cause: keyof typeof UNUSABLE, message: string): Response {
    const model = this.view.fallbackModel;
    if (model !== null) return { kind: 'resume', counters: afterPrompt(this.counters), model };
    return person(cause === 'model_unavailable' ? 'provider' : cause, `${UNUSABLE[cause]}: ${message}`);
  }

  private lastRung(giveUp: Response): Response {
    return this.counters.ladder.handedOver ? giveUp : this.handOver('no_progress');
  }

  private handOver(cause: HandoverCause): Response {
    const limit = handoverLimit(this.counters, this.view);
    return limit ? { kind: 'person', hold: limit } : { kind: 'handover', cause };
  }

  private resume(used: Partial<Counters['ladder']>): Response {
    return {
      kind: 'resume',
      counters: afterPrompt({ ...this.counters, ladder: { ...this.counters.ladder, ...used } }),
    };
  }
}

function atOnce(response: Response): Rung {
  return { afterIdleMs: 0, response };
}

function person(reason: Reason, what: string): Response {
  return { kind: 'person', hold: needPerson(reason, what) };
}
