import { sha256 } from '../../platform/hash.js';
import type { Usage } from '../../protocol/events/index.js';
import {
  classifyProviderError,
  isTransient,
  type ProviderFailure,
} from '../../protocol/provider-errors/index.js';
import { oneLine } from '../../protocol/text.js';
import type { HarnessEvent, SessionEvent, UsageEvent } from './port.js';

const LONGEST_BACKOFF_MS = 45_000;

export interface FinishedCall {
  tool: string;
  ok: boolean;
  title: string;
  input: unknown;
  output: unknown;
}

/** Equal calls with equal results have the same signature, which `LoopDetector` compares. */
export function toolEvent(
  sessionId: string,
  key: string,
  { tool, ok, title, input, output }: FinishedCall,
): SessionEvent {
  const signature = sha256(JSON.stringify([tool, input, output]));
  const call = { tool, ok, title: oneLine(title || JSON.stringify(input ?? ''), 200) };
  return { kind: 'tool', sessionId, key, call, signature, outputLength: JSON.stringify(output ?? '').length };
}

/** A model call that was answered, and ended without token counts. Its key differs from the usage's, so late counts are still recorded. */
export function cutOffEvent(
  sessionId: string,
  messageId: string,
  model: string,
  calledAt: number,
  known: Partial<Usage> = {},
): UsageEvent {
  const usage = { messageId, model, tokens: { input: 0, output: 0 }, ...known, costUsd: null, cutOff: true };
  return { kind: 'usage', sessionId, key: `cut-off/${messageId}`, usage, calledAt };
}

export function createdEvent({ id, parentID }: { id: string; parentID?: string | undefined }): SessionEvent {
  return { kind: 'created', sessionId: id, key: `created/${id}`, parentId: parentID ?? null };
}

/** The harness means to try a failed call again at `retryAt`. That is left to it only if it can help, and soon. */
export function retryEvent(sessionId: string, failure: ProviderFailure, retryAt: number): HarnessEvent {
  const now = Date.now();
  const waitMs = Math.max(0, retryAt - now);
  // A longer wait than the harness's own backoff is the provider's.
  const told = waitMs > LONGEST_BACKOFF_MS ? { ...failure, retryAfterMs: waitMs } : failure;
  const error = classifyProviderError(told, now);
  return isTransient(error)
    ? { kind: 'retry', sessionId, error: { ...error, retryAfterMs: waitMs } }
    : { kind: 'refusal', sessionId, error };
}
