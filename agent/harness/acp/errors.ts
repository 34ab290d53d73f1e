import * as z from 'zod';
import { classifyProviderError } from '../../../protocol/provider-errors/index.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine } from '../../../protocol/text.js';
import type { TurnError } from '../../../protocol/turns.js';

/** JSON-RPC's code for any failure. It says nothing. */
const INTERNAL_ERROR = -32_603;

const Details = z.object({ message: z.string(), errorKind: z.string(), errorName: z.string() }).partial();
const RpcError = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() });

/** Claude names the kind of error in `data`, opencode its name, and codex-acp puts the whole text there. */
export function turnErrorOf(thrown: unknown): TurnError {
  const { data: error } = RpcError.safeParse(thrown);
  if (!error) return { cause: 'harness_crash', message: oneLine(messageOf(thrown), 300) };

  const { code, message, data = {} } = error;
  const details = Details.safeParse(typeof data === 'string' ? { message: data } : data).data ?? {};
  const failure = {
    message: message.replace(/^Internal error(: |$)/, '') || details.message || message,
    body: JSON.stringify(data),
    harnessCode: code === INTERNAL_ERROR ? details.errorName : String(code),
  };
  const classified = classifyProviderError(failure, Date.now());
  const needsKind = details.errorKind && ['auth', 'model_unavailable'].includes(classified.cause);
  return needsKind ? { ...classified, message: `${classified.message} (${details.errorKind})` } : classified;
}

export function openSessionError(name: string, thrown: unknown): HalError {
  if (thrown instanceof HalError) return thrown;
  const { cause, message } = turnErrorOf(thrown);
  const hint =
    cause === 'auth'
      ? "Sign in to it as the user that runs hal-agent, or put its API key in hal-agent's environment."
      : undefined;
  return new HalError('harness_failed', `${name} opens no session: ${message}`, hint);
}
