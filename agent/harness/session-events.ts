import { sha256 } from '../../platform/hash.js';
import { oneLine } from '../../protocol/text.js';
import type { SessionEvent } from './port.js';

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
  return { kind: 'tool', sessionId, key, call, signature };
}

/** A model call that ended without token counts. Its key differs from the usage's, so late counts are still recorded. */
export function cutOffEvent(
  sessionId: string,
  messageId: string,
  model: string,
  calledAt: number,
): SessionEvent {
  const usage = { messageId, model, tokens: { input: 0, output: 0 }, costUsd: null, cutOff: true };
  return { kind: 'usage', sessionId, key: `cut-off/${messageId}`, usage, calledAt };
}

export function createdEvent({ id, parentID }: { id: string; parentID?: string | undefined }): SessionEvent {
  return { kind: 'created', sessionId: id, key: `created/${id}`, parentId: parentID ?? null };
}
