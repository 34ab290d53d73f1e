// Money is counted in whole millionths of a dollar, so that no sum has a rounding error. The API and the wire show dollars.
import type { Price } from './config/cost.js';
import type { Usage } from './events/index.js';

export function toMicro(usd: number): number {
  return Math.round(usd * 1e6);
}

export function toUsd(microUsd: number): number {
  return microUsd / 1e6;
}

/**
 * The cost in micro-dollars, or null if the model is unpriced. A harness reports 0 when it does not know the price, so
 * only the config can declare a model free.
 */
export function costOf(
  { model, tokens, costUsd, contextTokens }: Usage,
  prices: Record<string, Price>,
): number | null {
  const price = Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (!price) return costUsd ? toMicro(costUsd) : null;

  const { input, output, reasoning = 0, cacheRead = 0, cacheWrite = 0 } = tokens;
  const { cache_read = price.input, cache_write = price.input } = price;
  const priced = Math.round(
    input * price.input +
      (output + reasoning) * price.output +
      cacheRead * cache_read +
      cacheWrite * cache_write,
  );
  // Per-turn token counts may omit subagents or earlier calls, so use the harness's own cost if that is higher.
  const mayBeUndercounted = contextTokens !== undefined && price.input + price.output > 0;
  return mayBeUndercounted ? Math.max(priced, toMicro(costUsd ?? 0)) : priced;
}
