import { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { HalError } from '../../protocol/errors.js';
import type { Page } from '../../protocol/records.js';
import type { Token, TokenAccess } from '../../protocol/tokens.js';
import type { Store } from '../store/index.js';
import type { Actor } from './actor.js';
import { Invites } from './invites.js';
import { bearerOf, digest, idInSecret, matches } from './secrets.js';
import { type IssuedToken, TokenTable } from './table.js';

const USE_A_PERSONS_TOKEN = 'Use a token from `halctl token create NAME --access viewer|operator|admin`.';
const USE_A_NODES_TOKEN =
  'Add the node with `halctl node invite`, or `halctl token create NAME --access node`.';

/** Tells who holds a token. server.auth_token is an admin's and a node's; a named token has one access level. */
export class Tokens {
  readonly invites: Invites;

  private readonly table: TokenTable;
  private readonly serverHash: Buffer;
  /** Each event is named by the id of the token that was revoked. */
  private readonly revocations = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly store: Store,
    serverToken: string,
  ) {
    this.table = new TokenTable(store);
    this.invites = new Invites(store, this.table);
    this.serverHash = digest(serverToken);
  }

  actorOf(authorization: string | undefined): Actor {
    const { name, access } = this.namedToken(authorization) ?? { name: 'admin', access: 'admin' };
    if (access === 'invite')
      throw new HalError('forbidden', 'An invite is good only for installing a node.', USE_A_PERSONS_TOKEN);
    if (access === 'node')
      throw new HalError('forbidden', `The token ${name} may only connect as a node.`, USE_A_PERSONS_TOKEN);
    return { name, access, projects: null, surface: 'rest' };
  }

  /** Throws unless the token may connect as a node. */
  admitNode(authorization: string | undefined): void {
    const token = this.namedToken(authorization);
    if (token === undefined || token.access === 'node') return;
    const message = `The token ${token.name} has ${token.access} access, and may not connect as a node.`;
    throw new HalError('unauthorized', message, USE_A_NODES_TOKEN);
  }

  /** A connection that stays open is checked only at its start, so a revocation has to cut it. */
  closeOnRevoke(authorization: string | undefined, connection: Writable): void {
    const id = this.namedToken(authorization)?.id;
    if (id === undefined) return;
    const close = (): void => void connection.destroy();
    this.revocations.once(id, close);
    connection.once('close', () => this.revocations.off(id, close));
  }

  create(name: string, access: TokenAccess, createdBy: string): IssuedToken {
    const namesake = this.table.find(name);
    if (namesake) throw new HalError('name_taken', `The name ${name} is taken by token ${namesake.id}.`);
    const id = this.table.freeId('t');
    return this.table.insert({ id, name, access, createdBy, expiresAt: null, usesLeft: null });
  }

  list(limit: number, after?: string): Page<Token> {
    return this.table.page(limit, after);
  }

  /** Takes an id, a name, or the token itself, which may be all that is known of one that has leaked. */
  revoke(given: string): Token {
    const reference = idInSecret(given) ?? given;
    const token = this.table.find(reference);
    if (!token) throw new HalError('unknown_token', `There is no token ${reference}.`);

    const revokedAt = token.revokedAt ?? new Date().toISOString();
    this.store.transaction(() => {
      this.table.markRevoked(token.id, revokedAt);
      this.store.afterCommit(() => this.revocations.emit(token.id));
    });
    return { ...token, revokedAt };
  }

  /** Gives undefined for server.auth_token, and throws for a token that is not valid. */
  private namedToken(authorization: string | undefined): Token | undefined {
    const secret = bearerOf(authorization);
    if (matches(secret, this.serverHash)) return undefined;

    const token = this.table.withSecret(secret);
    if (!token) throw new HalError('unauthorized', 'The token is wrong.');
    if (token.revokedAt !== null)
      throw new HalError(
        'unauthorized',
        `The token ${token.name} was revoked.`,
        'Ask an admin for a new one.',
      );
    return token;
  }
}
