import * as z from 'zod';
import { classifyProviderError } from '../../../protocol/provider-errors.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine } from '../../../protocol/text.js';
import type { TurnError } from '../../../protocol/turns.js';

const AUTH_REQUIRED = -32_000;

const RpcError = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() });

/** ACP has an error code only for authentication. Other causes are read from the message. */
export function turnErrorOf(thrown: unknown): TurnError {
  const { data: error } = RpcError.safeParse(thrown);
  if (!error) return { cause: 'harness_crash', message: oneLine(messageOf(thrown), 300) };

  const message = oneLine(error.message.replace(/^Internal error: /, ''), 300);
  if (error.code === AUTH_REQUIRED) return { cause: 'auth', message };
  const body = JSON.stringify(error.data ?? '');
  if (/ContextOverflow/.test(body)) return { cause: 'context_overflow', message };
  const status = /\b(?:HTTP|status|Error):? ([45]\d\d)\b/i.exec(message)?.[1];
  return {
    cause: classifyProviderError({ message, body, status: status ? Number(status) : undefined }),
    message,
  };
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
