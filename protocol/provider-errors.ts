import type { ErrorCause } from './turns.js';

/** A model provider's error. While a harness is still retrying, only the message may be known. */
export interface ProviderFailure {
  message: string;
  status?: number | undefined;
  body?: string | undefined;
}

const OVERFLOW = /context.(length|window)|prompt is too long|too many tokens|maximum context/i;
const QUOTA = /quota|credit balance|out of credits|insufficient.(funds|credits|balance)|billing|usage limit/i;
/** Google also says "quota" for its per-minute rate limits. */
const SHORT_TERM_LIMIT = /per.?minute|check quota|(retry|try again) in [\d.]+ ?m?s/i;
const AUTH = /api.?key|unauthori[sz]ed|authenticat|token (has )?expired/i;
const RATE_LIMIT = /rate.?limit|too many requests/i;

/** Classifies a provider's error for every harness. The cause decides the rung of the retry ladder. */
export function classifyProviderError({ message, status, body = '' }: ProviderFailure): ErrorCause {
  const text = `${message} ${body}`;
  if (status !== undefined && status >= 500) return 'provider';
  if (status === 402 || (QUOTA.test(text) && !SHORT_TERM_LIMIT.test(text) && !RATE_LIMIT.test(message)))
    return 'quota';
  if (status === 429 || RATE_LIMIT.test(text) || QUOTA.test(text)) return 'rate_limit';
  if (status === 401 || status === 403 || AUTH.test(message)) return 'auth';
  return status === 413 || OVERFLOW.test(text) ? 'context_overflow' : 'provider';
}

/** Reads a Retry-After header, which holds seconds or a date. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const milliseconds = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return milliseconds > 0 ? milliseconds : undefined;
}
