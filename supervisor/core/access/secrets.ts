import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { HalError } from '../../../protocol/errors.js';
import { TOKEN_PATTERN } from '../../../protocol/tokens.js';

/** The secret matches nothing, and so may be a guess. A revoked or expired token gets a plain HalError. */
export class WrongSecret extends HalError {}

/** The id inside it finds its row, so that no query compares secrets. */
export function newSecret(id: string): string {
  return `hal_${id}_${randomBytes(24).toString('hex')}`;
}

export function idInSecret(secret: string): string | undefined {
  return TOKEN_PATTERN.exec(secret)?.[0].split('_')[1];
}

/** A fast hash is enough: a random secret cannot be guessed, however many guesses a second. */
export function digest(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}

export function matches(secret: string, hash: Buffer): boolean {
  return timingSafeEqual(digest(secret), hash);
}

export function bearerOf(authorization: string | undefined): string {
  const secret = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
  if (secret !== undefined) return secret;
  throw new HalError('unauthorized', 'The request has no token.', 'Send `Authorization: Bearer <token>`.');
}
