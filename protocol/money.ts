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
 * Null if the model is unpriced. A harness reports 0 for a model whose price it does not know, so only the config
 * can say that one is free.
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
  // The tokens of a whole turn may leave out its subagents, or all but its last call.
  const mayBeShort = contextTokens !== undefined && price.input + price.output > 0;
  return mayBeShort ? Math.max(priced, toMicro(costUsd ?? 0)) : priced;
}
