import { describeEvent } from '../../../protocol/events/index.js';
import type { Event } from '../../../protocol/records/index.js';
import type { HandoverCause, ResumeCause, WakeCause } from '../../../protocol/temporal/index.js';
import type { Colour } from '../../parts/states.js';

/** One line of a run's timeline. */
export interface Moment {
  id: number;
  at: string;
  title: string;
  detail: string;
  tone: Colour;
  /** The run's session that begins here. */
  opens: string | null;
}

/** Events that only repeat their neighbours. */
export const UNTOLD = ['session.busy', 'session.asked', 'session.ask_closed', 'run.measured', 'tool.called'];

const LOOKS: Partial<Record<string, [title: string, tone: Colour]>> = {
  'run.started': ['Run started', 'muted'],
  'run.snapshot': ['Snapshot', 'muted'],
  'run.cautioned': ['Caution', 'attention'],
  'run.checkoutChanged': ['Checkout changed', 'attention'],
  'run.changed': ['State', 'muted'],
  'run.resumed': ['Resumed', 'attention'],
  'run.handover': ['Handover', 'attention'],
  'run.delegated': ['Delegated', 'active'],
  'run.moved': ['Moved', 'attention'],
  'run.modelChanged': ['Model', 'attention'],
  'run.injected': ['Message', 'active'],
  'run.checked': ['Check', 'good'],
  'gate.failed': ['Gate', 'attention'],
  'run.waiting': ['Needs a person', 'attention'],
  'run.done': ['Done', 'good'],
  'run.failed': ['Failed', 'bad'],
  'run.killed': ['Killed', 'bad'],
  'session.created': ['Child session', 'muted'],
  'session.idle': ['Turn ended', 'muted'],
  'session.task': ['Task', 'muted'],
  'session.error': ['Error', 'bad'],
  'session.retrying': ['Model call retried', 'attention'],
  'session.compacted': ['Context compacted', 'attention'],
  'session.ended': ['Session stopped', 'muted'],
  'task.completed': ['Task done', 'good'],
  'approval.requested': ['Approval asked for', 'attention'],
  'approval.decided': ['Approval decided', 'muted'],
  'tool.denied': ['Tool denied', 'attention'],
  'job.started': ['Job started', 'muted'],
  'job.finished': ['Job ended', 'muted'],
  'budget.warning': ['Budget nearly spent', 'attention'],
  'budget.exceeded': ['Budget spent', 'bad'],
  'project.milestone': ['Milestone', 'good'],
};

const CAUSES: Record<string, string> = {
  idle: 'The session went idle before the work was done.',
  interrupted: 'Its turn had been interrupted.',
  stalled: 'The session was busy, but gave no output.',
  looping: 'The session repeated one tool call.',
  rate_limit: "It had met the provider's rate limit.",
  provider: 'The provider had failed.',
  auth: 'The provider had refused its key.',
  quota: "The provider's quota was spent.",
  usage_limit: 'It had met a usage limit.',
  model_unavailable: 'Its model was not available.',
  rejected: 'The provider had rejected its request.',
  bad_history: "The provider rejects the session's history.",
  harness_crash: 'The harness had crashed.',
  job_finished: 'The job that it waited for has ended.',
  delegation_ended: 'A result that it waited for has come back.',
  unanswered: 'Its question got no answer.',
  check_failed: 'A check had failed, and the session was told why.',
  requested: 'A person asked for it.',
  compaction: 'The context was compacted too often.',
  context: 'The context was nearly full.',
  context_overflow: 'The context overflowed.',
  task_done: 'The task is done, and the next gets a fresh session.',
  no_progress: 'Resuming brought no progress.',
} satisfies Record<ResumeCause | HandoverCause | WakeCause | 'check_failed', string>;

function momentOf(event: Event, sessionIds: string[]): Moment {
  const { id, at, type, data, sessionId } = event;
  const [title, tone] = LOOKS[type] ?? [type, 'muted'];
  const moment = { id, at, title, tone, detail: describeEvent(event, 300), opens: null };

  const ordinal = sessionIds.indexOf(sessionId ?? '') + 1;
  if (type === 'session.created' && ordinal > 0)
    return { ...moment, title: `Session ${ordinal}`, tone: 'active', opens: sessionId };
  if (type === 'run.resumed' || type === 'run.handover')
    return { ...moment, detail: CAUSES[moment.detail] ?? moment.detail };
  if (type === 'run.injected') return { ...moment, title: `Message from ${String(data.by)}` };
  if (type === 'run.checkoutChanged' && data.problem === null)
    return { ...moment, title: 'Checkout restored', tone: 'muted' };
  if (type === 'run.done' && data.reason === 'checks_weakened') return { ...moment, tone: 'attention' };
  return data.passed === false ? { ...moment, tone: 'bad' } : moment;
}

/** A change of state with no reason is left out: the event beside it says more. */
export function momentsOf(events: Event[], sessionIds: string[]): Moment[] {
  return events
    .filter(({ type, data }) => type !== 'run.changed' || data.reason !== null)
    .map((event) => momentOf(event, sessionIds));
}
