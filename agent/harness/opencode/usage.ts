// Both major versions count a model call's tokens alike.
import * as z from 'zod';
import type { SessionEvent } from '../port.js';

export type ContextLimits = (model: string) => number | null;

export const Tokens = z.object({
  input: z.number(),
  output: z.number(),
  reasoning: z.number(),
  cache: z.object({ read: z.number(), write: z.number() }),
});

export function hasTokens({ input, output, reasoning, cache }: z.infer<typeof Tokens>): boolean {
  return input + output + reasoning + cache.read + cache.write > 0;
}

export function usageEvent(
  sessionId: string,
  call: { id: string; model: string; calledAt: number; tokens: z.infer<typeof Tokens>; cost: number | null },
  contextLimitOf: ContextLimits,
): SessionEvent {
  const { id, model, calledAt, cost } = call;
  const { cache, ...counts } = call.tokens;
  const tokens = { ...counts, cacheRead: cache.read, cacheWrite: cache.write };
  const usage = { messageId: id, model, tokens, costUsd: cost, contextLimit: contextLimitOf(model) };
  return { kind: 'usage', sessionId, key: `usage/${id}`, usage, calledAt };
}
