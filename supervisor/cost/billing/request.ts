import * as z from 'zod';
import { describeRoute } from '../../../platform/proxy/rules.js';
import { withTimeLimit } from '../../../platform/waiting.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import { retryAfterMs } from '../../../protocol/http/retry-after.js';
import { oneLine } from '../../../protocol/text.js';
import { BillFailure, malformed, outage } from './failure.js';
import { jsonIn } from '../../../protocol/input/json.js';

const REQUEST_LIMIT_MS = 30_000;

const ErrorReply = z.object({ error: z.object({ message: z.string() }) });

/** One of a provider's endpoints, and how to speak of its refusals. */
export interface Service {
  headers: Record<string, string>;
  /** Taken out of whatever the service says. */
  secrets: string[];
  /** The statuses with which it refuses a key. */
  keyStatuses: number[];
  keyHint: string;
  /** For any other refusal. */
  setupHint: string;
  /** For refusals that need a person whatever their status, by the `reason` that the reply gives. */
  hintsByReason?: Record<string, string>;
  signal: AbortSignal;
}

interface Answer {
  status: number;
  headers: Headers;
  /** Undefined if it is not JSON. */
  json: unknown;
}

export function addressOf(base: string, path: string, query: Record<string, string | undefined> = {}): URL {
  const url = new URL(base.replace(/\/+$/, '') + path);
  for (const [name, value] of Object.entries(query))
    if (value !== undefined) url.searchParams.set(name, value);
  return url;
}

/** One try: a GET, or with a body a POST. The workflow does the waiting and the retrying. */
export async function request<Reply>(
  service: Service,
  url: URL,
  schema: z.ZodType<Reply>,
  body?: string | URLSearchParams,
): Promise<Reply> {
  const answer = await withTimeLimit(
    (signal) => send(service.headers, url, body, AbortSignal.any([service.signal, signal])),
    REQUEST_LIMIT_MS,
    () => outage(`${url.host} does not answer in time`),
  );
  if (answer.status >= 300) throw failureOf(answer, service);
  if (answer.json === undefined) throw malformed('it is not JSON');
  return parseReply(schema, answer.json);
}

/** Names the place of a fault and never its value, which could be anything. */
function parseReply<Reply>(schema: z.ZodType<Reply>, json: unknown): Reply {
  const { success, data, error } = schema.safeParse(json);
  if (success) return data;

  const place = error.issues[0]?.path.join('.');
  throw malformed(place ? `${place} is missing or not as expected` : 'it has an unexpected shape');
}

async function send(
  headers: Service['headers'],
  url: URL,
  body: string | URLSearchParams | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const post = body === undefined ? {} : { method: 'POST', body };
  try {
    // A redirect would carry `x-api-key` to another host.
    const response = await fetch(url, { ...post, headers, redirect: 'manual', signal });
    return { status: response.status, headers: response.headers, json: jsonIn(await response.text()) };
  } catch (error) {
    if (signal.aborted) throw outage(`${url.host} does not answer in time`);
    const cause = z.object({ cause: z.unknown() }).safeParse(error).data?.cause;
    if (cause instanceof HalError) throw new BillFailure(cause.message.replace(/\.$/, ''), cause.hint);
    // Only the code: the messages of `fetch` can quote a header or the address.
    const code = codeOf(cause);
    throw outage(
      `${describeRoute(url.href, url.host)} cannot be reached${code === undefined ? '' : ` (${code})`}`,
    );
  }
}

function failureOf({ status, headers, json }: Answer, service: Service): BillFailure {
  const waitMs = Math.ceil(retryAfterMs(headers.get('retry-after') ?? undefined, Date.now()) ?? 0);
  const hasReason = (reason: string): boolean => JSON.stringify(json ?? '').includes(`"${reason}"`);
  const refusal = `the provider answers ${status}${errorMessageOf(json, service.secrets)}`;
  const [, hint] = Object.entries(service.hintsByReason ?? {}).find(([reason]) => hasReason(reason)) ?? [];
  if (hint !== undefined) return new BillFailure(refusal, hint);

  // BigQuery tells of its rate limit with a 403.
  if (status === 429 || (status === 403 && hasReason('rateLimitExceeded')))
    return outage(`the provider limits the rate of requests (${status})`, waitMs);
  if (status >= 500 || status === 408) return outage(`the provider answers ${status}`, waitMs);

  // The words of such a refusal can quote a part of the key.
  if (service.keyStatuses.includes(status))
    return new BillFailure(`the key is refused (${status})`, service.keyHint);
  return new BillFailure(refusal, service.setupHint);
}

function errorMessageOf(json: unknown, secrets: string[]): string {
  const words = ErrorReply.safeParse(json).data?.error.message;
  if (words === undefined) return '';

  const hidden = secrets.reduce((text, secret) => text.replaceAll(secret, '[key]'), words);
  return ` (${oneLine(hidden, 300)})`;
}
