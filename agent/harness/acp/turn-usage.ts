import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { Usage } from '../../../protocol/events/index.js';
import { countTokens } from '../../../protocol/money.js';
import type { ModelRates } from '../model-rates.js';
import type { UsageEvent } from '../port.js';
import { cutOffEvent } from '../session-events.js';
import type { CallReport } from './dialects.js';
import type { AcpSessionRecord } from './session-log-store.js';

type Tokens = Usage['tokens'];

const NO_TOKENS: Tokens = { input: 0, output: 0 };

export interface TurnEnding {
  model: string;
  how: acp.PromptResponse | 'failed';
  /** How many model calls the turn seems to have made. */
  calls: number;
}

/**
 * What the turns of one ACP process have used. The protocol tells a turn's tokens and a running cost, both at the turn's end
 * and both only if the agent likes. A dialect may tell of each call as well.
 */
export class TurnUsage {
  /** The provider is in the middle of an answer. Only a dialect can tell. */
  isAnswering = false;

  private context: { used: number; size: number } | undefined;
  private totalUsd: number | undefined;
  /** A process may go on from an earlier one's total, or not. Its first total shows which. */
  private isFirstTotal = true;
  private entry: { id: string; calledAt: number } | undefined;
  private readonly calls = new Map<string, Tokens>();
  private latestCall = { id: '', model: '' };
  /** The turns that were reported with no cost. A running total covers them, should one come. */
  private uncosted: UsageEvent[] = [];

  constructor(
    private readonly record: AcpSessionRecord,
    private readonly deps: { rates: ModelRates; publish(event: UsageEvent): void },
  ) {}

  get hasUnreportedCost(): boolean {
    return this.totalUsd !== undefined && this.totalUsd !== this.record.toldUsd;
  }

  onProcessStarted(): void {
    const { record } = this;
    record.earlierTotalsUsd = [...new Set([...record.earlierTotalsUsd, record.toldUsd])];
    [this.isFirstTotal, this.uncosted, this.totalUsd] = [true, [], undefined];
  }

  onUpdate(update: acp.UsageUpdate): void {
    if (update.used > 0) this.context = update;
    if (update.cost?.currency === 'USD') this.totalUsd = update.cost.amount;
  }

  /** Publishes the turn's usage so far, so that budgets see it and a crash does not lose it. */
  onCall({ id = this.latestCall.id, model, isSubagent, isAnswering, tokens }: CallReport): void {
    this.isAnswering = isAnswering ?? this.isAnswering;
    if (!isSubagent) this.latestCall = { id, model: model ?? this.latestCall.model };
    const before = this.calls.get(id) ?? NO_TOKENS;
    const after = combine(before, tokens, Math.max);
    if (countTokens(after) === countTokens(before)) return;

    this.calls.set(id, after);
    const event = this.eventOf(this.latestCall.model, this.meteredTokens(), null);
    const key = `${event.key}/${countTokens(event.usage.tokens)}`;
    this.deps.publish({ ...event, key, usage: { ...event.usage, provisional: true } });
  }

  finish({ model, how, calls }: TurnEnding): void {
    const [told, metered] = [tokensOf(typeof how === 'object' ? how.usage : undefined), this.meteredTokens()];
    const tokens = countTokens(metered) > countTokens(told) ? metered : told;
    const costUsd = this.takeCost(this.deps.rates.costUsdOf(model, tokens) ?? 0);
    const event = this.eventOf(model, tokens, costUsd);
    const cutOff = (id: string): UsageEvent => cutOffEvent(this.record.id, id, model, event.calledAt);
    const isMetered = this.calls.size > 0;
    this.calls.clear();
    [this.entry, this.isAnswering] = [undefined, false];

    if (costUsd) {
      this.publishWithEarlierTurns(event);
      // Such an agent's total leaves out the call that it was cancelled in.
      const isCancelled = typeof how === 'object' && how.stopReason === 'cancelled';
      if (isCancelled && !isMetered && calls > 0) this.deps.publish(cutOff(randomUUID()));
    } else if (isMetered && costUsd === null) {
      // Its provisional figure stands.
      this.uncosted.push(event);
    } else if (countTokens(tokens) > 0 || calls > 0) {
      const estimate = countTokens(tokens) > 0 ? event : { ...cutOff(event.usage.messageId), calls };
      this.uncosted.push(estimate);
      this.deps.publish(estimate);
    }
  }

  private publishWithEarlierTurns(event: UsageEvent): void {
    let { tokens } = event.usage;
    for (const { usage, ...earlier } of this.uncosted.splice(0)) {
      tokens = combine(tokens, usage.tokens, (a, b) => a + b);
      const emptied = { ...usage, tokens: NO_TOKENS, costUsd: null, cutOff: false };
      this.deps.publish({ ...earlier, key: `covered/${usage.messageId}`, usage: emptied });
    }
    this.deps.publish({ ...event, usage: { ...event.usage, tokens } });
  }

  private eventOf(model: string, tokens: Tokens, costUsd: number | null): UsageEvent {
    const { id: messageId, calledAt } = (this.entry ??= { id: randomUUID(), calledAt: Date.now() });
    const context = { contextTokens: this.context?.used ?? 0, contextLimit: this.context?.size };
    const usage = { messageId, model, tokens, costUsd, ...context };
    return { kind: 'usage', sessionId: this.record.id, key: `usage/${messageId}`, usage, calledAt };
  }

  private meteredTokens(): Tokens {
    return [...this.calls.values()].reduce((sum, call) => combine(sum, call, (a, b) => a + b), NO_TOKENS);
  }

  /** What the running total has grown by, from the start that fits `expectedUsd` best. A lower total was reset. */
  private takeCost(expectedUsd: number): number | null {
    const { totalUsd, record } = this;
    if (totalUsd === undefined) return null;
    const starts = this.isFirstTotal ? record.earlierTotalsUsd : [record.toldUsd];
    const [cost = totalUsd] = starts
      .map((start) => totalUsd - start)
      .filter((growth) => growth >= 0)
      .toSorted((a, b) => Math.abs(a - expectedUsd) - Math.abs(b - expectedUsd));
    [record.toldUsd, this.totalUsd, this.isFirstTotal] = [totalUsd, undefined, false];
    return cost;
  }
}

function combine(a: Tokens, b: Tokens, merge: (a: number, b: number) => number): Tokens {
  const of = (kind: keyof Tokens): number => merge(a[kind] ?? 0, b[kind] ?? 0);
  return {
    input: of('input'),
    output: of('output'),
    reasoning: of('reasoning'),
    cacheRead: of('cacheRead'),
    cacheWrite: of('cacheWrite'),
  };
}

function tokensOf(used: acp.PromptResponse['usage']): Tokens {
  return {
    input: used?.inputTokens ?? 0,
    output: used?.outputTokens ?? 0,
    reasoning: used?.thoughtTokens ?? 0,
    cacheRead: used?.cachedReadTokens ?? 0,
    cacheWrite: used?.cachedWriteTokens ?? 0,
  };
}
