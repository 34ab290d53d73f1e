// The Bot API's error bodies.
import { Refusal } from '../server.js';

export const apiError = (status: number, description: string, extra = {}) =>
  new Refusal(status, { ok: false, error_code: status, description, ...extra });
export const badRequest = (reason) => apiError(400, `Bad Request: ${reason}`);

/** Words an injected failure. */
export function faultReply({ status, retryAfter }) {
  if (status === 429)
    return apiError(429, `Too Many Requests: retry after ${retryAfter}`, {
      parameters: { retry_after: retryAfter },
    });
  const known = { 401: 'Unauthorized', 403: 'Forbidden: bot was blocked by the user', 502: 'Bad Gateway' };
  return apiError(status, known[status] ?? 'Injected failure');
}
