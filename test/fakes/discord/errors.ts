// Discord's error bodies. A broken limit becomes error 50035 with Discord's nested `errors` tree.
import { Refusal, Reply, lengthOf } from '../server.js';

export const apiError = (status: number, code: number, message: string) =>
  new Refusal(status, { message, code });

/** Words an injected failure. */
export function faultReply({ status, retryAfter }) {
  if (status === 400) return apiError(400, 50008, 'Cannot send messages in a non-text channel');
  if (status === 429) {
    const headers = { 'retry-after': String(Math.ceil(retryAfter)), 'x-ratelimit-scope': 'user' };
    return new Reply(
      429,
      { message: 'You are being rate limited.', retry_after: retryAfter, global: false },
      headers,
    );
  }
  if (status === 401) return apiError(401, 0, '401: Unauthorized');
  if (status === 403) return apiError(403, 50013, 'Missing Permissions');
  return apiError(status, 0, `${status}: Injected failure`);
}

/** Collects problems by dotted path, then throws them together. */
export class Form {
  errors = {};

  add(path, code, message) {
    let node = this.errors;
    for (const key of path.split('.').filter(Boolean)) node = node[key] ??= {};
    (node._errors ??= []).push({ code, message });
  }

  /** Optional text or list with a maximum length. */
  atMost(path, value, max) {
    const size = Array.isArray(value) ? value.length : lengthOf(value);
    if (size > max) this.add(path, 'BASE_TYPE_MAX_LENGTH', `Must be ${max} or fewer in length.`);
  }

  /** Required text or list with a length from 1 to `max`. */
  required(path, value, max) {
    if (value === undefined || value === null)
      return this.add(path, 'BASE_TYPE_REQUIRED', 'This field is required');
    const size = Array.isArray(value) ? value.length : lengthOf(value);
    if (size < 1 || size > max)
      this.add(path, 'BASE_TYPE_BAD_LENGTH', `Must be between 1 and ${max} in length.`);
    return undefined;
  }

  finish() {
    if (Object.keys(this.errors).length === 0) return;
    throw new Refusal(400, { message: 'Invalid Form Body', code: 50035, errors: this.errors });
  }
}
