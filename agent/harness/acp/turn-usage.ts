import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { Usage } from '../../../protocol/events/index.js';
import { countTokens } from '../../../protocol/money.js';
import { type ModelRates, weightOf } from '../model-rates.js';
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
  private isAnswering = false;
  private openSubagentCalls = 0;
  private latestSubagentCall: { model: string; tokens: Tokens } | undefined;
  private context: { used: number; size: number } | undefined;
  private totalUsd: number | undefined;
  /** A process may go on from an earlier one's total, or not. Its first total shows which. */
  private isFirstTotal = true;
  private entry: { id: string; calledAt: number } | undefined;
  private readonly calls = new Map<string, { model: string; tokens: Tokens }>();
  private latestCall = { id: '', model: '', isAborted: false };

  constructor(
    private readonly record: Pick<
      AcpSessionRecord,
      'id' | 'toldUsd' | 'earlierTotalsUsd' | 'uncosted' | 'inherited'
    >,
    private readonly deps: { rates: ModelRates; publish(event: UsageEvent): void },
  ) {}

  get hasUnreportedCost(): boolean {
    return this.totalUsd !== undefined && this.totalUsd !== this.record.toldUsd;
  }

  get hasOpenCall(): boolean {
    return this.isAnswering || this.openSubagentCalls > 0;
  }

  onSubagentCall(): void {
    this.openSubagentCalls++;
  }

  /** For an agent that tells nothing before a turn's end, so that its budgets can stop the turn. */
  estimateSoFar(model: string, calls: number): void {
    const { usage, calledAt } = this.eventOf(model, NO_TOKENS, null);
    const known = { calls, contextTokens: usage.contextTokens, contextLimit: usage.contextLimit };
    this.publishProvisional(
      cutOffEvent(this.record.id, usage.messageId, model, calledAt, known),
      String(calls),
    );
  }

  onProcessStarted(): void {
    const { record } = this;
    record.earlierTotalsUsd = [...new Set([...record.earlierTotalsUsd, record.toldUsd])];
    record.inherited.push(...record.uncosted.splice(0));
    this.isFirstTotal = true;
    this.totalUsd = undefined;
  }

  onUpdate(update: acp.UsageUpdate): void {
    if (update.used > 0) this.context = update;
    if (update.cost?.currency === 'USD') this.totalUsd = update.cost.amount;
  }

  /** Publishes the turn's usage so far, so that budgets see it and a crash does not lose it. */
  onCall({
    id = this.latestCall.id,
    model,
    isSubagent,
    isAnswering,
    isAborted = false,
    tokens,
  }: CallReport): void {
    this.isAnswering = isAnswering ?? this.isAnswering;
    if (!isSubagent) this.latestCall = { id, model: model ?? this.latestCall.model, isAborted };
    const before = this.calls.get(id) ?? { model: model ?? this.latestCall.model, tokens: NO_TOKENS };
    const after = combine(before.tokens, tokens, Math.max);
    if (isSubagent && !this.calls.has(id)) this.openSubagentCalls = Math.max(0, this.openSubagentCalls - 1);
    if (isSubagent) this.latestSubagentCall = { ...before, tokens: after };
    if (countTokens(after) === countTokens(before.tokens)) return;

    this.calls.set(id, { ...before, tokens: after });
    const event = this.eventOf(this.latestCall.model, this.meteredTokens(), this.meteredUsd());
    this.publishProvisional(event, String(countTokens(event.usage.tokens)));
  }

  finish({ model, how, calls }: TurnEnding): void {
    const isMetered = this.calls.size > 0;
    const share = this.shareOfEndedCalls();
    const cutOff = this.takeCallLeftOut({ model, how, calls });
    const [told, metered] = [tokensOf(typeof how === 'object' ? how.usage : undefined), this.meteredTokens()];
    const tokens = countTokens(metered) > countTokens(told) ? metered : told;
    const expectedUsd = isMetered ? this.meteredUsd() : this.deps.rates.costUsdOf(model, tokens);
    const growthUsd = this.takeCost(share > 0 ? (expectedUsd ?? 0) / share : 0);
    const costUsd = growthUsd === null ? null : growthUsd * share;
    const event = this.eventOf(model, tokens, costUsd);
    const openCalls = this.takeOpenSubagentCalls({ model, how, calls }, costUsd !== null);
    this.calls.clear();
    this.entry = undefined;
    this.isAnswering = false;

    if (costUsd) {
      this.publishWithEarlierTurns(event);
    } else if (isMetered && costUsd === null) {
      this.record.uncosted.push(event);
      this.publishProvisional({ ...event, usage: { ...event.usage, costUsd: expectedUsd } }, 'ended');
    } else if (isMetered || countTokens(tokens) > 0 || calls > 0) {
      const { messageId, contextTokens, contextLimit } = event.usage;
      const known = { calls, contextTokens, contextLimit };
      const hasTokens = isMetered || countTokens(tokens) > 0;
      const estimate = hasTokens
        ? event
        : cutOffEvent(this.record.id, messageId, model, event.calledAt, known);
      this.record.uncosted.push(estimate);
      this.deps.publish(estimate);
    }
    if (cutOff && (costUsd || isMetered)) this.deps.publish(cutOff);
    for (const open of openCalls) this.deps.publish(open);
  }

  /**
   * A total has what such a call has read, but not what it had answered. With no total, it is taken to have read what the last
   * finished one did. In a turn that has ended by itself, a call that never finished has failed, and was not answered.
   */
  private takeOpenSubagentCalls({ model, how }: TurnEnding, hasTotal: boolean): UsageEvent[] {
    const latest = this.latestSubagentCall;
    const length = how === 'failed' || how.stopReason === 'cancelled' ? this.openSubagentCalls : 0;
    [this.openSubagentCalls, this.latestSubagentCall] = [0, undefined];
    const output = Math.ceil(this.meteredTokens().output / (this.calls.size || 1));
    const tokens = hasTotal ? { input: 0, output } : { ...(latest?.tokens ?? NO_TOKENS), output: 0 };
    return Array.from({ length }, () =>
      cutOffEvent(this.record.id, randomUUID(), latest?.model ?? model, Date.now(), { tokens }),
    );
  }

  /** How much of the total's growth is not for an aborted call, which is charged in a row of its own. */
  private shareOfEndedCalls(): number {
    const aborted = this.latestCall.isAborted ? this.calls.get(this.latestCall.id) : undefined;
    return aborted ? 1 - weightOf(aborted.tokens) / weightOf(this.meteredTokens()) : 1;
  }

  /** An agent's total leaves out the answer in which its turn has ended. */
  private takeCallLeftOut({ model, how, calls }: TurnEnding): UsageEvent | undefined {
    const open = this.isAnswering ? this.calls.get(this.latestCall.id) : undefined;
    const isCancelled = typeof how === 'object' && how.stopReason === 'cancelled';
    if (!open && !(isCancelled && this.calls.size === 0 && calls > 0)) return undefined;

    this.calls.delete(this.latestCall.id);
    // Its answer is taken to be as long as the turn's others.
    const output = Math.round(this.meteredTokens().output / (this.calls.size || 1));
    return cutOffEvent(
      this.record.id,
      randomUUID(),
      model,
      Date.now(),
      open && { tokens: { ...open.tokens, output } },
    );
  }

  private publishProvisional(event: UsageEvent, version: string): void {
    this.deps.publish({
      ...event,
      key: `${event.key}/${version}`,
      usage: { ...event.usage, provisional: true },
    });
  }

  private publishWithEarlierTurns(event: UsageEvent): void {
    let { tokens } = event.usage;
    for (const { usage, ...earlier } of this.record.uncosted.splice(0)) {
      tokens = combine(tokens, usage.tokens, (a, b) => a + b);
      const emptied = { ...usage, tokens: NO_TOKENS, costUsd: null, cutOff: false, calls: undefined };
      this.deps.publish({ ...earlier, key: `covered/${usage.messageId}`, usage: emptied });
    }
    this.deps.publish({ ...event, usage: { ...event.usage, tokens } });
  }

  private eventOf(model: string, tokens: Tokens, costUsd: number | null): UsageEvent {
    const { id: messageId, calledAt } = (this.entry ??= { id: randomUUID(), calledAt: Date.now() });
    const context = { contextTokens: this.context?.used ?? 0, contextLimit: this.context?.size };
    const usage = { messageId, model, tokens, costUsd, ...context };
    const hasOtherCalls =
      this.openSubagentCalls > 0 ||
      [...this.calls.values()].some((call) => call.model !== this.latestCall.model);
    return {
      kind: 'usage',
      sessionId: this.record.id,
      key: `usage/${messageId}`,
      usage,
      calledAt,
      hasOtherCalls,
    };
  }

  private meteredTokens(): Tokens {
    return [...this.calls.values()].reduce(
      (sum, call) => combine(sum, call.tokens, (a, b) => a + b),
      NO_TOKENS,
    );
  }

  private meteredUsd(): number | null {
    return this.priceOf([...this.calls.values()]);
  }

  /** Null if the rate of one of the models is not known. */
  private priceOf(uses: { model: string; tokens: Tokens }[]): number | null {
    const costs = uses.map(({ model, tokens }) => this.deps.rates.costUsdOf(model, tokens));
    return costs.reduce((sum, cost) => (sum === null || cost === null ? null : sum + cost), 0);
  }

  /** What the running total has grown by, from the start that fits `expectedUsd` best. A lower total was reset. */
  private takeCost(expectedUsd: number): number | null {
    const { totalUsd, record } = this;
    if (totalUsd === undefined) return null;
    const inherited = record.inherited.splice(0);
    const inheritedUsd = this.priceOf(inherited.map(({ usage }) => usage)) ?? 0;
    const starts = this.isFirstTotal ? record.earlierTotalsUsd : [record.toldUsd];
    const [best] = [
      ...starts.map((start) => ({ growth: totalUsd - start, fitUsd: expectedUsd, covered: [] })),
      { growth: totalUsd - record.toldUsd, fitUsd: expectedUsd + inheritedUsd, covered: inherited },
    ]
      .filter(({ growth }) => growth >= 0)
      .toSorted((a, b) => Math.abs(a.growth - a.fitUsd) - Math.abs(b.growth - b.fitUsd));

    record.uncosted.push(...(best?.covered ?? []));
    [record.toldUsd, this.totalUsd, this.isFirstTotal] = [totalUsd, undefined, false];
    return best?.growth ?? totalUsd;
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
