import type { Usage } from '../../protocol/events/index.js';
import { priceTokens, toMicro, toUsd } from '../../protocol/money.js';

/** How most providers price the kinds of token against each other. */
const WEIGHTS = { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 };

/** What a harness charges for each model, as its earlier figures show. It prices usage that the harness has not. */
export class ModelRates {
  private readonly rates = new Map<string, number>();

  learn({ model, tokens, costUsd, contextTokens }: Usage): void {
    const weight = priceTokens(tokens, WEIGHTS);
    if (!costUsd || weight === 0) return;
    const rate = toMicro(costUsd) / weight;
    // A whole turn's cost may cover calls that its tokens leave out, which only ever makes the rate look higher.
    const isWholeTurn = contextTokens !== undefined;
    this.rates.set(model, isWholeTurn ? Math.min(rate, this.rates.get(model) ?? rate) : rate);
  }

  /** Null for a model that has had no cost yet. */
  costUsdOf(model: string, tokens: Usage['tokens']): number | null {
    const rate = this.rates.get(model);
    return rate === undefined ? null : toUsd(Math.round(rate * priceTokens(tokens, WEIGHTS)));
  }
}
