import { messageOf } from '../../../protocol/errors.js';

/** How long a service may take to answer. */
export const REQUEST_LIMIT_MS = 10_000;

/**
 * `outage` and `rate_limit` end by themselves, and `setup` needs a person. `message` means that the service works, but
 * will never accept this message.
 */
export type FailureKind = 'outage' | 'rate_limit' | 'setup' | 'message';

export class ChannelFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly hint: string = kind === 'message'
      ? 'Check that it is a text channel in which the bot may write.'
      : 'Hal keeps trying.',
    readonly retryAfterMs: number = 0,
  ) {
    super(message);
  }
}

export function rateLimit(seconds: number): ChannelFailure {
  return new ChannelFailure(
    'rate_limit',
    'Too many messages',
    `Try again in ${seconds} seconds.`,
    seconds * 1000,
  );
}

export function badToken(cause: string, key: string): ChannelFailure {
  return new ChannelFailure(
    'setup',
    `The token is refused (${cause})`,
    `Correct channels.${key}, and restart the supervisor.`,
  );
}

/** The fallback for an error that nothing else explains. */
export function outage(error: unknown): ChannelFailure {
  if (error instanceof ChannelFailure) return error;
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : '';
  return new ChannelFailure('outage', messageOf(error) + cause);
}
