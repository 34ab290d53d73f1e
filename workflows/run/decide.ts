import type { Turn } from '../../protocol/turns.js';
import type { Hold, RunView } from '../../protocol/workflows.js';
import { afterPrompt, type Counters, needPerson, promptLimit, times } from '../counters.js';

export type Step =
  | { kind: 'end' }
  | { kind: 'wait'; why: string }
  | { kind: 'start' }
  | { kind: 'deliver'; messageId: number }
  | { kind: 'check' }
  | { kind: 'recover'; turn: Turn }
  | { kind: 'hold'; hold: Hold };

const INTERRUPTED: Hold = {
  state: 'paused',
  reason: 'interrupted',
  detail: 'A person stopped the turn in the harness. Let it go on with `resume` or `inject`.',
};

/** What a run does next. */
export function decide(view: RunView): Step {
  if (view.over) return { kind: 'end' };
  if (view.holds[0]) return { kind: 'wait', why: view.holds[0].detail };
  if (!view.session) return { kind: 'start' };
  if (view.undeliveredMessageId !== null) return { kind: 'deliver', messageId: view.undeliveredMessageId };
  if (!view.session.turn) return { kind: 'wait', why: 'The session is at work.' };
  return afterTurn(view.session.turn);
}

function afterTurn(turn: Turn): Step {
  if (turn.interruptedBy === 'person') return { kind: 'hold', hold: INTERRUPTED };
  // A turn that was cut short may have left an earlier `done` standing.
  if (turn.error || turn.interruptedBy) return { kind: 'recover', turn };

  const { status, summary } = turn.report;
  if (status === 'blocked') {
    return {
      kind: 'hold',
      hold: needPerson('blocked', `The session is blocked: ${summary || 'it gives no reason'}`),
    };
  }
  return status === 'done' ? { kind: 'check' } : { kind: 'recover', turn };
}

export type AfterFailedCheck = { kind: 'feedback'; counters: Counters } | { kind: 'hold'; hold: Hold };

export function afterFailedCheck(
  failure: { check: string; summary: string },
  counters: Counters,
  view: RunView,
): AfterFailedCheck {
  const checkFailures = counters.checkFailures + 1;
  if (checkFailures > view.policy.checkRetries) {
    const what = `The ${failure.check} check failed ${times(checkFailures)}: ${failure.summary}`;
    return { kind: 'hold', hold: needPerson('check_failed', what) };
  }
  const limit = promptLimit(counters, view);
  return limit
    ? { kind: 'hold', hold: limit }
    : { kind: 'feedback', counters: afterPrompt({ ...counters, checkFailures }) };
}
