import pRetry from 'p-retry';
import * as z from 'zod';
import { API_PREFIX, type Command } from '../../protocol/commands/index.js';
import { codeOf, HalError, Refusal } from '../../protocol/errors.js';
import { SIGN_IN_PATH } from '../../protocol/http/dashboard.js';
import { type ApiRequest, requestFor, findUnsafePathArgument } from '../../protocol/http/request.js';

/** The path under which the supervisor is served: empty, unless a proxy gives it one. */
export const ROOT = new URL(document.baseURI).pathname.replace(/\/$/, '');

/** A change may have to wait for a node. */
const ANSWER_MS = { query: 30_000, change: 120_000 };

export function isUnreachable(error: unknown): boolean {
  return codeOf(error) === 'unreachable';
}

function unreachable(): HalError {
  return new HalError('unreachable', 'The supervisor does not answer.', 'Try again when it is back.');
}

/** Gives only an answer that is no refusal. */
export async function send({ path, ...request }: ApiRequest, signal: AbortSignal): Promise<Response> {
  const response = await fetch(ROOT + API_PREFIX + path, { ...request, signal }).catch(() => undefined);
  if (response?.ok) return response;

  // A proxy's own error page means that the supervisor behind it is away.
  const refusal = Refusal.safeParse(await response?.json().catch(() => undefined));
  throw refusal.success ? HalError.fromBody(refusal.data.error) : unreachable();
}

async function answerTo(request: ApiRequest): Promise<unknown> {
  const limit = AbortSignal.timeout(request.method === 'GET' ? ANSWER_MS.query : ANSWER_MS.change);
  return (await send(request, limit)).json().catch(() => Promise.reject(unreachable()));
}

export async function call<Args extends z.ZodObject, Result>(
  { route, result }: Command<Args, Result>,
  input: z.input<Args>,
): Promise<Result> {
  const unfit = findUnsafePathArgument(route, input);
  if (unfit) throw new HalError('bad_request', `The ${unfit} cannot be a name of dots alone.`);

  // A query is asked again when the stream is back. A change is sent again here, under the same key.
  const request = requestFor(route, input);
  const answer = await pRetry(() => answerTo(request), {
    retries: route.method === 'GET' ? 0 : 2,
    minTimeout: 300,
    maxRetryTime: 5000,
    shouldRetry: ({ error }) => isUnreachable(error),
  }).catch((error: unknown) => {
    if (route.method === 'GET' || !isUnreachable(error)) throw error;
    throw new HalError(
      'unreachable',
      unreachable().message,
      'When it is back, look whether this took effect.',
    );
  });

  const parsed = result.safeParse(answer);
  if (parsed.success) return parsed.data;
  throw new HalError('internal', "This page does not understand the supervisor's answer.", 'Reload it.');
}

/** Trades a token, or a link's code, for a cookie that no script can read. */
export async function signIn(secret: string): Promise<void> {
  if (!/^[!-~]+$/.test(secret))
    throw new HalError(
      'unauthorized',
      'A token has only ASCII letters, digits and punctuation.',
      'Copy it again.',
    );
  const headers = { authorization: `Bearer ${secret}` };
  await send({ method: 'POST', path: SIGN_IN_PATH, headers }, AbortSignal.timeout(ANSWER_MS.query));
}

export async function signOut(): Promise<void> {
  await send({ method: 'DELETE', path: SIGN_IN_PATH, headers: {} }, AbortSignal.timeout(ANSWER_MS.query));
}
