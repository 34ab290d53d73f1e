import { HalError } from '../../../protocol/errors.js';
import type { Token } from '../../../protocol/tokens.js';
import type { Store } from '../store/store.js';
import { bearerOf, WrongSecret } from './secrets.js';
import type { IssuedToken, TokenTable } from './table.js';

const HOSTNAME_CHARACTERS = 36;

/** Tokens that expire, and that are good only for getting a node token. */
export class Invites {
  constructor(
    private readonly store: Store,
    private readonly table: TokenTable,
  ) {}

  create(uses: number, expiresAt: string, createdBy: string, team: string | null = null): IssuedToken {
    const id = this.table.freeId('i');
    const name = `invite-${id}`;
    return this.table.insert({ id, name, access: 'invite', team, createdBy, expiresAt, usesLeft: uses });
  }

  /** Throws unless the invite could be traded now. */
  check(authorization: string | undefined): Token {
    const invite = this.table.withSecret(bearerOf(authorization));
    if (invite?.access !== 'invite')
      throw new WrongSecret('unknown_invite', 'The invite is unknown to this supervisor.');

    const { id, revokedAt, usesLeft, expiresAt } = invite;
    if (revokedAt !== null) throw new HalError('invite_revoked', `Invite ${id} was revoked at ${revokedAt}.`);
    if (usesLeft === 0) throw new HalError('invite_used', `Invite ${id} is used up.`);
    if (expiresAt !== null && Date.parse(expiresAt) <= Date.now())
      throw new HalError('invite_expired', `Invite ${id} expired at ${expiresAt}.`);
    return invite;
  }

  /** Spends one use on a node token that is named after the machine. */
  trade(authorization: string | undefined, hostname: string, succeeds: string | null = null): IssuedToken {
    return this.store.transaction(() => {
      const invite = this.check(authorization);
      this.table.update(invite.id, { usesLeft: invite.usesLeft && invite.usesLeft - 1 });

      const id = this.table.freeId('t');
      const plainName = `node-${hostname.replace(/[^\w.-]/g, '-').slice(0, HOSTNAME_CHARACTERS)}`;
      const name = this.table.matching(plainName).length > 0 ? `${plainName}-${id}` : plainName;
      return this.table.insert({
        id,
        name,
        access: 'node',
        team: invite.team,
        succeeds,
        createdBy: invite.name,
      });
    });
  }
}
