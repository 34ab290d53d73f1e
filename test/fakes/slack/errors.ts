// Slack's error bodies.
import { Refusal, Reply } from '../server.js';

/** Slack reports most errors with HTTP 200 and `ok: false`. */
export const apiError = (error: string, messages?: string[]) =>
  new Refusal(200, { ok: false, error, response_metadata: messages && { messages } });

/** Words an injected failure. */
export function faultReply({ status, retryAfter, error }) {
  if (error) return apiError(error);
  if (status === 429)
    return new Reply(429, { ok: false, error: 'ratelimited' }, { 'retry-after': String(retryAfter) });
  return new Reply(status, 'Injected failure');
}
