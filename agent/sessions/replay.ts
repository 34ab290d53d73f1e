import { HalError } from '../../protocol/errors.js';
import { costOf } from '../../protocol/money.js';
import type { Harness, SessionEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { SessionRecord } from './record.js';
import { SessionReporter } from './reporter.js';

/** What a person's session used before it was adopted is no part of the run's spend. */
export function markIfBeforeAdoption(event: SessionEvent, adoptedAt: number | null): SessionEvent {
  if (event.kind !== 'usage' || adoptedAt === null || event.calledAt >= adoptedAt) return event;
  return { ...event, usage: { ...event.usage, beforeRunAt: new Date(event.calledAt).toISOString() } };
}

/**
 * Emits a session's creation and usage again, with its descendants', for a restored supervisor, which drops
 * duplicates. Returns the cost in micro-dollars, or undefined if the harness no longer has the session.
 */
export async function replaySessionEvents(
  record: SessionRecord,
  { harness, sink }: { harness: Harness; sink: EventSink },
): Promise<number | undefined> {
  const reporter = new SessionReporter(sink, record);
  const history = await harness.history(record).catch((error: unknown) => {
    if (HalError.from(error).retryable) throw error;
    return undefined;
  });

  reporter.created(harness.attachCommand(record));
  let cost = 0;
  for (const found of history ?? []) {
    const event = markIfBeforeAdoption(found, record.adoptedAt);
    if (event.kind === 'created') reporter.event(event);
    if (event.kind !== 'usage') continue;

    reporter.event({ ...event, usage: { ...event.usage, calledAt: new Date(event.calledAt).toISOString() } });
    cost += costOf(event.usage, record.prices) ?? 0;
  }
  if (record.ended) for (const id of [...record.descendants, record.id]) reporter.ended(id);
  return history && cost;
}
