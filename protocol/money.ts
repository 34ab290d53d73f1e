// Money is counted in whole millionths of a dollar, so that no sum has a rounding error. The API and the wire show dollars.
import type { Price, Pricing } from './config/cost.js';
import type { Usage } from './events/index.js';

export function toMicro(usd: number): number {
  return Math.round(usd * 1e6);
}

export function toUsd(microUsd: number): number {
  return microUsd / 1e6;
}

export function countTokens(tokens: Usage['tokens']): number {
  return Object.values(tokens).reduce((sum, count) => sum + count, 0);
}

/** In micro-dollars. */
export function priceTokens(tokens: Usage['tokens'], price: Price): number {
  const { input, output, reasoning = 0, cacheRead = 0, cacheWrite = 0 } = tokens;
  const { cache_read = price.input, cache_write = price.input } = price;
  return Math.round(
    input * price.input +
      (output + reasoning) * price.output +
      cacheRead * cache_read +
      cacheWrite * cache_write,
  );
}

/**
 * What a message is charged, in micro-dollars. A harness reports 0 when it does not know the price, so only the config can
 * declare a model free.
 */
export function costOf(
  { model, tokens, costUsd, contextTokens }: Usage,
  { prices, fallbackPrice }: Pricing,
): { microUsd: number; isUnpriced: boolean } {
  const price = Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (!price && !costUsd) return { microUsd: priceTokens(tokens, fallbackPrice), isUnpriced: true };

  const told = toMicro(costUsd ?? 0);
  if (!price) return { microUsd: told, isUnpriced: false };
  // Per-turn token counts may omit subagents or earlier calls, so use the harness's own cost if that is higher.
  const mayBeUndercounted = contextTokens !== undefined && price.input + price.output > 0;
  return { microUsd: Math.max(priceTokens(tokens, price), mayBeUndercounted ? told : 0), isUnpriced: false };
}
