import { HalError } from '../../protocol/errors.js';
import { costOf } from '../../protocol/money.js';
import type { Harness, UsageEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { SessionRecord } from './record.js';
import { SessionReporter } from './reporter.js';
import { UsageEstimator } from './usage-estimator.js';

/** What a person's session used before it was adopted is no part of the run's spend. */
export function markIfBeforeAdoption(event: UsageEvent, adoptedAt: number | null): UsageEvent {
  if (adoptedAt === null || event.calledAt >= adoptedAt) return event;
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
  const estimator = new UsageEstimator(record.id, harness.rates);
  const costs = new Map<string, number>();
  for (const found of history ?? []) {
    estimator.observe(found);
    if (found.kind === 'created') reporter.event(found);
    if (found.kind !== 'usage') continue;

    const event = markIfBeforeAdoption(estimator.complete(found), record.adoptedAt);
    reporter.event({ ...event, usage: { ...event.usage, calledAt: new Date(event.calledAt).toISOString() } });
    costs.set(event.usage.messageId, costOf(event.usage, record).microUsd);
  }
  if (record.ended) for (const id of [...record.descendants, record.id]) reporter.ended(id);
  return history && [...costs.values()].reduce((sum, cost) => sum + cost, 0);
}
