import * as z from 'zod';
import type { Event } from '../../../protocol/records/index.js';
import { USAGE_LIMIT } from '../../../protocol/temporal/index.js';
import { HAL } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';
import type { Notifier } from '../notifications/notifier.js';
import { approvalIdOf } from '../notifications/renderer.js';
import type { Delivery } from './routes.js';

const RECHECK_MS = 60_000;

const Timer = z.object({
  eventId: z.number(),
  target: z.string(),
  stuckMs: z.number(),
  destination: z.string(),
});
type Timer = z.infer<typeof Timer>;

/** Delays an event for a route with `stuck`. The timer is an outbox row, so it fires once, even across a restart. */
export function stuckTimers(
  deps: RunServices & { notifier: Notifier },
): (event: Omit<Event, 'at'>, delivery: Delivery) => void {
  const { reader, sessions, notifier, alerts, nodes, runs, inbox, jobs, outbox } = deps;
  const post = outbox.timer('route.stuck', Timer, fire);

  function wait(timer: Timer, delayMs: number): void {
    post(timer, {
      destination: timer.destination,
      coalesce: true,
      notBefore: new Date(Date.now() + delayMs),
    });
  }

  function fire(timer: Timer): void {
    const event = reader.find(timer.eventId);
    if (!event) return;
    // Unreachable is not stuck: the session may be hard at work.
    if (event.type.startsWith('session.') && sessions.get(event.sessionId ?? '')?.status === 'unreachable')
      return wait(timer, Math.min(timer.stuckMs, RECHECK_MS));
    if (isStillCurrent(event)) notifier.notify(timer.target, event, timer.stuckMs);
  }

  /** Whether things are still as the event left them. */
  function isStillCurrent(event: Event): boolean {
    const { type, data, runId, node } = event;
    const approvalId = approvalIdOf(event);
    const run = runs.table.find(runId ?? '');

    if (approvalId !== undefined) return inbox.table.find(approvalId)?.state === 'pending';
    if (type === 'alert.raised') return alerts.isRaised(String(data.cause));
    if (type === 'node.offline' || type === 'node.degraded')
      return `node.${nodes.named(node ?? '')?.status}` === type;
    if (type === 'env.check.fail')
      return !eventsAfter(event, 'env.ready').some((ready) => ready.node === node);
    if (run && run.endedAt !== null) return false;
    if (type === 'run.started') return run?.state === 'queued';
    if (type === 'run.waiting' || type === 'run.changed')
      return run?.state === data.state && run?.reason === data.reason;
    if (type === 'session.idle' || type === 'session.error') return isStillIdle(event);
    return eventsAfter(event).length === 0;
  }

  /** A session whose run is being checked, or that waits for a job or out a usage limit, is not stuck. */
  function isStillIdle(event: Event): boolean {
    const run = runs.table.find(event.runId ?? '');
    if (run && (run.state === 'verifying' || run.reason === USAGE_LIMIT || jobs.wakesSessionOf(run.id)))
      return false;

    const status = sessions.get(event.sessionId ?? '')?.status;
    const hasWorkedSince = eventsAfter(event, 'session.busy').some(
      ({ sessionId }) => sessionId === event.sessionId,
    );
    return (status === 'idle' || status === 'error') && !hasWorkedSince;
  }

  /** The events since, of its run or else of its project. */
  function eventsAfter({ id, runId, project }: Event, type?: string): Event[] {
    const filter = { after: String(id), type, run: runId ?? undefined, project: project ?? undefined };
    return reader.page(filter, HAL, type === undefined ? 1 : 1000).items;
  }

  // A later event of the same type about the same thing starts the time anew.
  return (event, { route: { target }, delayMs }) => {
    const { id, type, data, sessionId, runId, project, node } = event;
    const own = approvalIdOf(event) ?? (type === 'alert.raised' ? String(data.cause) : undefined);
    const subject = own ?? (type.startsWith('session.') ? sessionId : runId) ?? `${node}/${project}`;
    const destination = `stuck/${target}/${delayMs}/${type}/${subject}`;
    wait({ eventId: id, target, stuckMs: delayMs, destination }, delayMs);
  };
}
