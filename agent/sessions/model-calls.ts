import { pollFor } from '../../platform/waiting.js';
import type { Harness, SessionEvent, UsageEvent } from '../harness/index.js';
import type { Allowance } from './allowance.js';
import { interruptedError } from './interruption.js';
import type { SessionRecord } from './record.js';
import { markIfBeforeAdoption } from './replay.js';
import { UsageEstimator } from './usage-estimator.js';

/** A call's usage is on its way when the next call is asked for. One that has failed has none. */
const USAGE_WAIT = { timeoutMs: 250, intervalMs: 2 };

/** Admits the model calls of a session and its descendants, and charges each to the allowance once. */
export class ModelCalls {
  private readonly estimator: UsageEstimator;
  private readonly usageByKey = new Map<string, UsageEvent>();
  /** The sessions whose latest call has not told its usage. */
  private readonly awaitingUsage = new Set<string>();
  private readonly models = new Map<string, string | undefined>();

  constructor(
    private readonly record: SessionRecord,
    private readonly deps: { harness: Harness; allowance: Allowance; onEvent(event: SessionEvent): void },
  ) {
    this.estimator = new UsageEstimator(record.id, deps.harness.rates);
  }

  /** The model of a session's latest call, if this process has seen one. */
  modelOf(sessionId: string): string | undefined {
    return this.models.get(sessionId);
  }

  /** Gives the event as it is to be reported, or nothing if a better figure has come before it. */
  count(found: SessionEvent): SessionEvent | undefined {
    this.estimator.observe(found);
    if (found.kind !== 'usage') return found;
    const known = this.usageByKey.get(found.key);
    if (known || (found.usage.cutOff && this.usageByKey.has(`usage/${found.usage.messageId}`))) return known;

    const event = markIfBeforeAdoption(this.estimator.complete(found), this.record.adoptedAt);
    this.usageByKey.set(event.key, event);
    this.deps.allowance.addUsage(event.usage);
    if (!event.usage.cutOff) this.awaitingUsage.delete(event.sessionId);
    return event;
  }

  /** Resolves when the call may be made. The one before it is counted first, so a limit is passed by one call at most. */
  async admit(sessionId: string, model: string | undefined): Promise<void> {
    const { harness, allowance } = this.deps;
    this.models.set(sessionId, model ?? this.models.get(sessionId));
    const { interrupts } = allowance;
    if (!(await pollFor(() => !this.awaitingUsage.has(sessionId), USAGE_WAIT))) {
      const state = await harness.inspect({ ...this.record, id: sessionId }, []).catch(() => undefined);
      for (const event of state?.recentEvents ?? []) this.deps.onEvent(event);
    }
    if (allowance.interrupts !== interrupts) throw interruptedError();
    await allowance.admit();
    this.awaitingUsage.add(sessionId);
  }
}
