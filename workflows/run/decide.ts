import type { ErrorCause, Turn } from '../../protocol/turns.js';
import type { HandoverCause, Hold, RunView } from '../../protocol/temporal/index.js';
import { type Counters, needPerson, promptLimit } from '../counters.js';
import { fullContext, handoverLimit } from '../handover/trigger.js';

export type Step =
  | { kind: 'end' }
  | { kind: 'wait'; why: string }
  | { kind: 'gates'; gates: NonNullable<RunView['gates']> }
  | { kind: 'start' }
  | { kind: 'check' }
  | WorkStep;

export type WorkStep =
  | { kind: 'deliver'; message: NonNullable<RunView['message']> }
  | { kind: 'watch' }
  | { kind: 'recover'; turn: Turn }
  | { kind: 'beginHandover'; cause: HandoverCause }
  | { kind: 'handover'; cause: HandoverCause }
  | { kind: 'endTurn' }
  | { kind: 'leaveFallback' }
  | { kind: 'hold'; hold: Hold };

const INTERRUPTED: Hold = {
  state: 'paused',
  reason: 'interrupted',
  detail: 'A person stopped the turn in the harness. Let it go on with `resume` or `inject`.',
};

/** After these a session can still write its notes. */
const HARMLESS_ERRORS: ErrorCause[] = ['stalled', 'looping', 'rate_limit', 'provider', 'harness_crash'];

const AWAIT_JOB: Step = { kind: 'wait', why: 'A job of the session is running.' };

/** What a run does next. */
export function decide(view: RunView, counters: Counters): Step {
  if (view.over) return { kind: 'end' };
  if (view.gates) return { kind: 'gates', gates: view.gates };
  if (isRollingBack(view)) return { kind: 'check' };
  if (view.holds[0]) return { kind: 'wait', why: view.holds[0].detail };
  if (view.checksOnly && !view.message) return { kind: 'check' };
  if (!view.session || view.move === 'arriving') return { kind: 'start' };
  if (view.handover) return { kind: 'handover', cause: view.handover.cause };
  if (view.move === 'leaving') return { kind: 'beginHandover', cause: 'requested' };

  const step = stepInSession(view, view.session.turn, counters);
  const comesFirst =
    step.kind === 'check' || step.kind === 'hold' || (step.kind === 'recover' && needsOwnRung(step.turn));
  const cause = comesFirst
    ? undefined
    : (fullContext(view) ?? (step.kind === 'beginHandover' ? step.cause : undefined));
  if (!cause) return step;

  const limit = handoverLimit(counters, view);
  if (!limit) return { kind: 'beginHandover', cause };
  // The turn's end shows whether the session has made progress after all, and keeps it from compacting for ever.
  return view.session.turn ? { kind: 'hold', hold: limit } : { kind: 'endTurn' };
}

export function isRollingBack({ holds }: RunView): boolean {
  return holds.some(({ reason }) => reason === 'rolling_back');
}

function needsOwnRung({ error }: Turn): boolean {
  return error !== null && !HARMLESS_ERRORS.includes(error.cause);
}

function stepInSession(view: RunView, turn: Turn | null, counters: Counters): Step {
  const { message, awaitsJob, policy } = view;
  const limit = message?.by === null ? promptLimit(counters, view) : undefined;
  if (message && !limit) return { kind: 'deliver', message };
  if (!turn && view.limitFallback === 'leaving') return { kind: 'leaveFallback' };
  if (!turn) return awaitsJob ? AWAIT_JOB : { kind: 'watch' };
  if (limit) return { kind: 'hold', hold: limit };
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
  if (status === 'task_done' && policy.handover.onTaskDone)
    return { kind: 'beginHandover', cause: 'task_done' };
  if (awaitsJob) return AWAIT_JOB;
  return status === 'done' ? { kind: 'check' } : { kind: 'recover', turn };
}
