import { HalError } from '../../protocol/errors.js';
import { costOf } from '../../protocol/money.js';
import type { Fact, Harness } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { SessionRecord } from './record.js';
import { SessionReporter } from './reporter.js';

/** What a person's session used before it was adopted is no part of the run's spend. */
export function markIfEarlier(fact: Fact, adoptedAt: number | null): Fact {
  if (fact.kind !== 'usage' || adoptedAt === null || fact.calledAt >= adoptedAt) return fact;
  return { ...fact, usage: { ...fact.usage, beforeRunAt: new Date(fact.calledAt).toISOString() } };
}

/**
 * Tells a session, its descendants and their usage again, for a supervisor that has lost them. It keeps each
 * fact only once. Gives the cost in micro-dollars, or undefined if the harness no longer has the session.
 */
export async function retell(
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
    const fact = markIfEarlier(found, record.adoptedAt);
    if (fact.kind === 'created') reporter.fact(fact);
    if (fact.kind !== 'usage') continue;

    reporter.fact({ ...fact, usage: { ...fact.usage, calledAt: new Date(fact.calledAt).toISOString() } });
    cost += costOf(fact.usage, record.prices) ?? 0;
  }
  if (record.ended) for (const id of [...record.descendants, record.id]) reporter.ended(id);
  return history && cost;
}
