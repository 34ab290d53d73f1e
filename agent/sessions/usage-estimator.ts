import type { Usage } from '../../protocol/events/index.js';
import type { ModelRates, UsageEvent } from '../harness/index.js';

type Tokens = Usage['tokens'];

/** A harness's instructions and tools, and a short answer. */
const TYPICAL_FIRST_CALL: Tokens = { input: 10_000, output: 200 };

/** The latest first call of a session on each model. Its context is much the same in every session. */
const firstCalls = new Map<string, Tokens>();

interface Conversation {
  latest: Usage;
  calls: number;
  output: number;
}

/** Fills in what a harness could not tell of the calls of one session and its descendants, from the calls before them. */
export class UsageEstimator {
  private readonly conversations = new Map<string, Conversation>();

  constructor(private readonly rates: ModelRates) {}

  /** Give it each event once, and in order. */
  complete(event: UsageEvent): UsageEvent {
    const { sessionId, usage, calls = 1 } = event;
    if (!usage.cutOff && !usage.provisional) {
      this.learn(sessionId, usage);
      return event;
    }
    const tokens = usage.cutOff ? times(this.nextCall(sessionId, usage.model), calls) : usage.tokens;
    return { ...event, usage: { ...usage, tokens, costUsd: this.rates.costUsdOf(usage.model, tokens) } };
  }

  private learn(sessionId: string, usage: Usage): void {
    this.rates.learn(usage);
    const { calls = 0, output = 0 } = this.conversations.get(sessionId) ?? {};
    if (calls === 0 && usage.contextTokens === undefined) firstCalls.set(usage.model, usage.tokens);
    this.conversations.set(sessionId, {
      latest: usage,
      calls: calls + 1,
      output: output + outputOf(usage.tokens),
    });
  }

  /** It reads all that the call before it read and wrote, from the cache if that had it, and answers at the usual length. */
  private nextCall(sessionId: string, model: string): Tokens {
    const conversation = this.conversations.get(sessionId);
    if (!conversation) return firstCalls.get(model) ?? TYPICAL_FIRST_CALL;

    const { tokens, contextTokens } = conversation.latest;
    const { input, output, cacheRead = 0, cacheWrite = 0 } = tokens;
    if (contextTokens === undefined) {
      const usualOutput = Math.round(conversation.output / conversation.calls);
      return { input: input + output, output: usualOutput, cacheRead: cacheRead + cacheWrite };
    }
    // Those tokens are a whole turn's.
    const context = contextTokens || TYPICAL_FIRST_CALL.input;
    const cached = Math.round((context * cacheRead) / (input + cacheRead + cacheWrite || 1));
    return { input: context - cached, output: TYPICAL_FIRST_CALL.output, cacheRead: cached };
  }
}

function outputOf({ output, reasoning = 0 }: Tokens): number {
  return output + reasoning;
}

function times(tokens: Tokens, calls: number): Tokens {
  const { input, cacheRead = 0, cacheWrite = 0 } = tokens;
  return {
    input: input * calls,
    output: outputOf(tokens) * calls,
    cacheRead: cacheRead * calls,
    cacheWrite: cacheWrite * calls,
  };
}
