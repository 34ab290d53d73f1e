import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { join } from 'node:path';
import { readTextIfPresent, writeDurably } from '../../platform/files.js';
import { HalError } from '../../protocol/errors.js';
import type { Actor } from './actor.js';

function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

/** Tells who holds a token. server.auth_token is an admin's and a node's. */
export class Tokens {
  private readonly serverToken: Buffer;

  constructor(serverToken: string) {
    this.serverToken = digest(serverToken);
  }

  actorOf(authorization: string | undefined): Actor {
    const token = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) {
      throw new HalError(
        'unauthorized',
        'The request has no token.',
        'Send `Authorization: Bearer <token>`.',
      );
    }
    if (!timingSafeEqual(digest(token), this.serverToken))
      throw new HalError('unauthorized', 'The token is wrong.');
    return { name: 'admin', access: 'admin', projects: null, surface: 'rest' };
  }

  /** Throws unless the token may connect as a node. */
  admitNode(authorization: string | undefined): void {
    this.actorOf(authorization);
  }
}

/** The token of a supervisor that `halctl up` runs without one in its config. It is made once. */
export function localToken(dataFolder: string): string {
  const file = join(dataFolder, 'token');
  const stored = readTextIfPresent(file)?.trim();
  if (stored) return stored;

  const token = randomBytes(24).toString('hex');
  writeDurably(file, token);
  return token;
}
