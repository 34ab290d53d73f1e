import { createHmac } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { HalError } from '../../../protocol/errors.js';
import type { Page } from '../../../protocol/records/index.js';
import type { Token, TokenAccess } from '../../../protocol/tokens.js';
import type { Store } from '../store/store.js';
import type { Team, TokenHolder } from './actor.js';
import { Invites } from './invites.js';
import { bearerOf, digest, idInSecret, matches, WrongSecret } from './secrets.js';
import { SignIns } from './sign-ins.js';
import { type IssuedToken, TokenTable } from './table.js';

const USE_A_PERSONS_TOKEN = 'Use a token from `halctl token create NAME --access viewer|operator|admin`.';
const USE_A_NODES_TOKEN =
  'Add the node with `halctl node invite`, or `halctl token create NAME --access node`.';

export const SERVER_TOKEN_ID = 'server';

/** Stands for server.auth_token, which has no row. */
const SERVER_TOKEN = {
  id: SERVER_TOKEN_ID,
  name: 'admin',
  access: 'admin',
  team: null,
  nodeId: null,
  succeeds: null,
} as const;

type TokenIdentity = Pick<Token, 'id' | 'name' | 'access' | 'team' | 'nodeId' | 'succeeds'>;

/** The token with which a node has connected. */
export interface NodeCredential {
  tokenId: string;
  isServerToken: boolean;
  team: Team | null;
  /** A node whose place it may take. */
  nodeId: string | null;
  /** A token whose nodes' places it may take. */
  succeeds: string | null;
}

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
    private readonly teamNamed: (name: string) => Team | undefined = () => undefined,
  ) {
    this.table = new TokenTable(store);
    this.invites = new Invites(store, this.table);
    this.signIns = new SignIns(store, serverToken);
    this.serverHash = digest(serverToken);
  }

  actorOf(authorization: string | undefined): TokenHolder {
    return this.asActor(this.authenticate(authorization));
  }

  /** For a sign-in, which stands in for its token. */
  holderOf(tokenId: string): TokenHolder {
    return this.asActor(tokenId === SERVER_TOKEN.id ? SERVER_TOKEN : requireValid(this.table.find(tokenId)));
  }

  /** Throws unless the token may connect as a node. */
  admitNode(authorization: string | undefined): NodeCredential {
    const token = this.authenticate(authorization);
    const isServerToken = token === SERVER_TOKEN;
    if (isServerToken || token.access === 'node')
      return {
        tokenId: token.id,
        isServerToken,
        team: this.teamOf(token),
        nodeId: token.nodeId,
        succeeds: token.succeeds,
      };
    const message = `The token ${token.name} has ${token.access} access, and may not connect as a node.`;
    throw new HalError('unauthorized', message, USE_A_NODES_TOKEN);
  }

  /**
   * An installer shows that its machine has a token without sending it, as it may be another supervisor's.
   * The proof is the HMAC of the invite under that token's hash.
   */
  isProven({ id, proof }: { id: string; proof: string }, invite: string): boolean {
    const hash = id === SERVER_TOKEN_ID ? this.serverHash : this.table.hashOf(id);
    return (
      hash !== undefined && matches(proof, digest(createHmac('sha256', hash).update(invite).digest('hex')))
    );
  }

  /** A connection that stays open is checked only at its start, so a revocation has to cut it. */
  closeOnRevoke(id: string, connection: Writable): void {
    const close = (): void => void connection.destroy();
    this.revocations.once(id, close);
    connection.once('close', () => this.revocations.off(id, close));
  }

  /** What a team owns has changed, so each of its open connections has to be checked anew. */
  closeTeamsConnections(): void {
    for (const id of this.table.idsInTeams()) this.revocations.emit(id);
  }

  create(
    name: string,
    access: TokenAccess,
    createdBy: string,
    { team = null, nodeId = null }: Partial<Pick<Token, 'team' | 'nodeId'>> = {},
  ): IssuedToken {
    const namesake = this.table.matching(name).find((token) => token.team === team);
    if (namesake) throw new HalError('name_taken', `The name ${name} is taken by token ${namesake.id}.`);

    return this.table.insert({ id: this.table.freeId('t'), name, access, team, nodeId, createdBy });
  }

  /** Takes an id that has been in use, also that of server.auth_token. */
  describe(id: string): Pick<Token, 'name' | 'team' | 'revokedAt'> {
    return this.table.find(id) ?? { name: SERVER_TOKEN.name, team: null, revokedAt: null };
  }

  list(limit: number, after?: string, team: string | null = null): Page<Token> {
    return this.table.page(limit, after, team);
  }

  /** Takes an id, a name, or the token itself, which may be all that is known of one that has leaked. */
  revoke(given: string, team: string | null = null): Token {
    const reference = idInSecret(given) ?? given;
    const [token, ...others] = this.table
      .matching(reference)
      .filter((found) => team === null || found.team === team);
    if (!token) throw new HalError('unknown_token', `There is no token ${reference}.`);
    if (others.length > 0) {
      const choices = [token, ...others].map(({ id, team: owner }) => `${id} (${owner ?? 'of no team'})`);
      throw new HalError(
        'ambiguous_target',
        `Several tokens are named ${reference}: ${choices.join(', ')}.`,
        'Give its id.',
      );
    }

    const revokedAt = token.revokedAt ?? new Date().toISOString();
    this.store.transaction(() => {
      this.table.update(token.id, { revokedAt });
      this.store.afterCommit(() => this.revocations.emit(token.id));
    });
    return { ...token, revokedAt };
  }

  private asActor(token: TokenIdentity): TokenHolder {
    const { id, name, access } = token;
    if (access === 'invite')
      throw new HalError('forbidden', 'An invite is good only for installing a node.', USE_A_PERSONS_TOKEN);
    if (access === 'node')
      throw new HalError('forbidden', `The token ${name} may only connect as a node.`, USE_A_PERSONS_TOKEN);
    return { name, access, team: this.teamOf(token), surface: 'rest', tokenId: id };
  }

  private teamOf({ name, team }: TokenIdentity): Team | null {
    const configured = team === null ? null : this.teamNamed(team);
    if (configured !== undefined) return configured;
    throw new HalError(
      'unauthorized',
      `The token ${name} is of the team ${team}, which the config no longer has.`,
      'Ask an admin for a new one.',
    );
  }

  private authenticate(authorization: string | undefined): TokenIdentity {
    const secret = bearerOf(authorization);
    return matches(secret, this.serverHash) ? SERVER_TOKEN : requireValid(this.table.withSecret(secret));
  }
}

function requireValid(token: Token | undefined): Token {
  if (!token) throw new WrongSecret('unauthorized', 'The token is wrong.');
  if (token.revokedAt === null) return token;
  throw new HalError('unauthorized', `The token ${token.name} was revoked.`, 'Ask an admin for a new one.');
}
