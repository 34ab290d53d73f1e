import type { Usage } from '../../protocol/events/index.js';
import { countTokens } from '../../protocol/money.js';
import type { ModelRates, SessionEvent, UsageEvent } from '../harness/index.js';

type Tokens = Usage['tokens'];

/** A harness's instructions and tools, and a short answer. */
const TYPICAL_FIRST_CALL: Tokens = { input: 10_000, output: 200 };
const CHARACTERS_PER_TOKEN = 4;

/** What a session's next call will read, as far as its earlier ones show. */
class Conversation {
  model = '';
  /** What the latest call has read, and what was added since. */
  context = 0;
  added = 0;
  /** The output of the tools of a call whose usage is still to come. */
  results = 0;
  cachedShare = 0;
  writesCache = false;
  exactCalls = 0;
  totalOutput = 0;

  get usualOutput(): number {
    return this.exactCalls > 0 ? Math.round(this.totalOutput / this.exactCalls) : TYPICAL_FIRST_CALL.output;
  }
}

/** Fills in what a harness could not tell of the calls of one session and its descendants, from what came before them. */
export class UsageEstimator {
  private readonly conversations = new Map<string, Conversation>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly rootId: string,
    private readonly rates: ModelRates,
  ) {}

  /** Follows what changes a context between two calls. An event may come several times. */
  observe(event: SessionEvent): void {
    if ((event.kind !== 'tool' && event.kind !== 'compacted') || this.seen.has(event.key)) return;
    this.seen.add(event.key);
    const conversation = this.conversationOf(event.sessionId);
    if (event.kind === 'tool')
      conversation.results += Math.round((event.outputLength ?? 0) / CHARACTERS_PER_TOKEN);
    else conversation.context = inputOf(this.firstCall(conversation.model));
  }

  /** Give it each event once, and in order. */
  complete(event: UsageEvent): UsageEvent {
    const conversation = this.conversationOf(event.sessionId);
    const { provisional, cutOff } = event.usage;
    if (!cutOff) {
      if (!provisional) this.learn(conversation, event);
      return event;
    }
    // A compaction does not name its model.
    const model = event.usage.model || conversation.model;
    const tokens = this.estimate(conversation, { ...event.usage, model });
    const usage = { ...event.usage, model, tokens, costUsd: this.rates.costUsdOf(model, tokens) };
    if (!provisional) advance(conversation, usage);
    return { ...event, usage };
  }

  private learn(conversation: Conversation, { sessionId, usage, hasOtherCalls }: UsageEvent): void {
    const { model, tokens, contextTokens } = usage;
    if (countTokens(tokens) === 0) return;
    if (!hasOtherCalls) this.rates.learn(usage);
    const { cacheRead = 0, cacheWrite = 0 } = tokens;
    conversation.writesCache = cacheWrite > 0;
    if (contextTokens === undefined) {
      const known = this.rates.firstCalls.get(model);
      if (sessionId === this.rootId && (!known || inputOf(tokens) < inputOf(known)))
        this.rates.firstCalls.set(model, tokens);
      conversation.cachedShare = Number(cacheRead + cacheWrite > 0);
      conversation.exactCalls++;
      conversation.totalOutput += outputOf(tokens);
    } else {
      conversation.cachedShare = cacheRead / (inputOf(tokens) || 1);
    }
    advance(conversation, usage);
  }

  private estimate(conversation: Conversation, { model, tokens, calls = 1, contextTokens }: Usage): Tokens {
    const output = conversation.usualOutput * calls;
    // What the call read is known, or has been charged already.
    if (countTokens(tokens) > 0) return { ...tokens, output: tokens.output || output };
    if (conversation.context === 0 && !contextTokens && calls === 1) return this.firstCall(model);

    // Over a whole turn the context has grown from what it was to what it is.
    const before = conversation.context || inputOf(this.firstCall(model));
    const context = contextTokens ? (Math.min(before, contextTokens) + contextTokens) / 2 : before;
    const cacheRead = Math.round(context * calls * conversation.cachedShare);
    const uncached = Math.round(context * calls) - cacheRead + conversation.added;
    return conversation.writesCache
      ? { input: 0, output, cacheRead, cacheWrite: uncached }
      : { input: uncached, output, cacheRead };
  }

  private firstCall(model: string): Tokens {
    return this.rates.firstCalls.get(model) ?? TYPICAL_FIRST_CALL;
  }

  private conversationOf(sessionId: string): Conversation {
    const conversation = this.conversations.get(sessionId) ?? new Conversation();
    this.conversations.set(sessionId, conversation);
    return conversation;
  }
}

/** The next call reads all that this one has read and written, and the output of its tools. */
function advance(conversation: Conversation, { model, tokens, calls = 1, contextTokens }: Usage): void {
  const isOneCall = contextTokens === undefined && calls === 1;
  conversation.model = model;
  conversation.context = isOneCall ? inputOf(tokens) : contextTokens || conversation.context;
  conversation.added = isOneCall ? tokens.output + conversation.results : 0;
  conversation.results = 0;
}

function inputOf({ input, cacheRead = 0, cacheWrite = 0 }: Tokens): number {
  return input + cacheRead + cacheWrite;
}

function outputOf({ output, reasoning = 0 }: Tokens): number {
  return output + reasoning;
}
