import { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { HalError } from '../../protocol/errors.js';
import type { Page } from '../../protocol/records.js';
import type { Token, TokenAccess } from '../../protocol/tokens.js';
import type { Store } from '../store/index.js';
import type { TokenHolder } from './actor.js';
import { Invites } from './invites.js';
import { bearerOf, digest, idInSecret, matches } from './secrets.js';
import { SignIns } from './sign-ins.js';
import { type IssuedToken, TokenTable } from './table.js';

const USE_A_PERSONS_TOKEN = 'Use a token from `halctl token create NAME --access viewer|operator|admin`.';
const USE_A_NODES_TOKEN =
  'Add the node with `halctl node invite`, or `halctl token create NAME --access node`.';

/** Stands for server.auth_token, which has no row. */
const SERVER_TOKEN = { id: 'server', name: 'admin', access: 'admin' } as const;

type Held = Pick<Token, 'id' | 'name' | 'access'>;

/** Tells who holds a token. server.auth_token is an admin's and a node's; a named token has one access level. */
export class Tokens {
  readonly invites: Invites;
  readonly signIns: SignIns;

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
    this.signIns = new SignIns(store, serverToken);
    this.serverHash = digest(serverToken);
  }

  actorOf(authorization: string | undefined): TokenHolder {
    return asActor(this.presented(authorization));
  }

  /** For a sign-in, which stands in for its token. */
  holderOf(tokenId: string): TokenHolder {
    return asActor(tokenId === SERVER_TOKEN.id ? SERVER_TOKEN : requireValid(this.table.find(tokenId)));
  }

  /** Gives the token's id, and throws unless it may connect as a node. */
  admitNode(authorization: string | undefined): string {
    const token = this.presented(authorization);
    if (token === SERVER_TOKEN || token.access === 'node') return token.id;
    const message = `The token ${token.name} has ${token.access} access, and may not connect as a node.`;
    throw new HalError('unauthorized', message, USE_A_NODES_TOKEN);
  }

  /** A connection that stays open is checked only at its start, so a revocation has to cut it. */
  closeOnRevoke(id: string, connection: Writable): void {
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

  private presented(authorization: string | undefined): Held {
    const secret = bearerOf(authorization);
    return matches(secret, this.serverHash) ? SERVER_TOKEN : requireValid(this.table.withSecret(secret));
  }
}

function requireValid(token: Token | undefined): Token {
  if (!token) throw new HalError('unauthorized', 'The token is wrong.');
  if (token.revokedAt === null) return token;
  throw new HalError('unauthorized', `The token ${token.name} was revoked.`, 'Ask an admin for a new one.');
}

function asActor({ id, name, access }: Held): TokenHolder {
  if (access === 'invite')
    throw new HalError('forbidden', 'An invite is good only for installing a node.', USE_A_PERSONS_TOKEN);
  if (access === 'node')
    throw new HalError('forbidden', `The token ${name} may only connect as a node.`, USE_A_PERSONS_TOKEN);
  return { name, access, projects: null, surface: 'rest', tokenId: id };
}
