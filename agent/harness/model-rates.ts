import type { Usage } from '../../protocol/events/index.js';
import { priceTokens, toMicro, toUsd } from '../../protocol/money.js';

/** How most providers price the kinds of token against each other. */
const WEIGHTS = { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 };

/** What tokens cost at a rate of 1, which is enough to compare two calls of one model. */
export function weightOf(tokens: Usage['tokens']): number {
  return priceTokens(tokens, WEIGHTS);
}

/** What a harness charges for each model, in dollars for a million input tokens. It prices usage that the harness has not. */
export class ModelRates {
  /** The smallest first call of a session on each model. Its context is much the same in every session. */
  readonly firstCalls = new Map<string, Usage['tokens']>();

  private readonly learned = new Map<string, number>();
  private listed: ListedRate[] = [];

  /** These count until a model's own figures show its rate. */
  setListed(rates: ListedRate[]): void {
    this.listed = rates;
  }

  learn({ model, tokens, costUsd, contextTokens }: Usage): void {
    const weight = weightOf(tokens);
    if (!costUsd || weight === 0) return;
    const rate = toMicro(costUsd) / weight;
    // A whole turn's cost may cover calls that its tokens leave out, which only ever makes the rate look higher.
    const isWholeTurn = contextTokens !== undefined;
    this.learned.set(model, isWholeTurn ? Math.min(rate, this.learned.get(model) ?? rate) : rate);
  }

  /** Null for a model whose rate is not known. */
  costUsdOf(model: string, tokens: Usage['tokens']): number | null {
    const rate = this.learned.get(model) ?? this.listed.find(({ inName }) => model.includes(inName))?.rate;
    return rate === undefined ? null : toUsd(Math.round(rate * weightOf(tokens)));
  }
}

export interface ListedRate {
  /** A part of the name of each model that it applies to. */
  inName: string;
  rate: number;
}
