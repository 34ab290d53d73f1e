import { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { HOUR_MS } from '../../../protocol/durations.js';
import { newId } from '../store/ids.js';
import type { Store } from '../store/store.js';
import { digest, idInSecret, matches, newSecret, WrongSecret } from './secrets.js';

const MIGRATIONS = [
  `CREATE TABLE sign_ins (
     id TEXT PRIMARY KEY, token_id TEXT NOT NULL, hash BLOB NOT NULL, expires_at INTEGER NOT NULL);`,
];

/** The letter begins the id, and so tells which kind a secret is of. */
const KINDS = {
  link: { letter: 'l', lifeMs: HOUR_MS },
  browser: { letter: 'b', lifeMs: 14 * 24 * HOUR_MS },
};
type Kind = keyof typeof KINDS;

export interface SignIn {
  id: string;
  /** It acts as this token, and is worth nothing once that is revoked. */
  tokenId: string;
  expiresAt: number;
}

export function isLinkCode(secret: string): boolean {
  return idInSecret(secret)?.startsWith(KINDS.link.letter) ?? false;
}

/** What stands in for a token where a token should not be: in a link, and in a browser's cookie. */
export class SignIns {
  /** Each event is named by the id of the sign-in that was ended. */
  private readonly endings = new EventEmitter().setMaxListeners(0);

  /** The server's token is part of every hash, so a new one signs everybody out. */
  constructor(
    private readonly store: Store,
    private readonly serverToken: string,
  ) {
    store.migrate('sign-ins', MIGRATIONS);
  }

  issue(kind: Kind, tokenId: string): { secret: string; expiresAt: Date } {
    const { letter, lifeMs } = KINDS[kind];
    const id = newId(letter, (candidate) => this.rowOf(candidate) !== undefined);
    const secret = newSecret(id);
    const expiresAt = Date.now() + lifeMs;
    this.store.transaction(() => {
      this.store.statement('DELETE FROM sign_ins WHERE expires_at <= ?').run(Date.now());
      this.store
        .statement('INSERT INTO sign_ins VALUES (?, ?, ?, ?)')
        .run(id, tokenId, digest(secret + this.serverToken), expiresAt);
    });
    return { secret, expiresAt: new Date(expiresAt) };
  }

  /** Uses a link up, and gives the id of the token that it was made with. */
  spendLink(code: string): string {
    const link = this.find('link', code);
    if (!link) throw new WrongSecret('link_spent', 'This link has been used, or has expired.');
    this.end(link);
    return link.tokenId;
  }

  find(kind: Kind, secret: string): SignIn | undefined {
    const row = this.rowOf(idInSecret(secret) ?? '');
    if (!row?.id.startsWith(KINDS[kind].letter) || row.expiresAt <= Date.now()) return undefined;
    const { hash, ...signIn } = row;
    return matches(secret + this.serverToken, hash) ? signIn : undefined;
  }

  end({ id }: SignIn): void {
    this.store.statement('DELETE FROM sign_ins WHERE id = ?').run(id);
    this.endings.emit(id);
  }

  endAll(): void {
    this.store.statement('DELETE FROM sign_ins').run();
  }

  closeAtEnd({ id, expiresAt }: SignIn, connection: Writable): void {
    const close = (): void => void connection.destroy();
    const expiry = setTimeout(close, expiresAt - Date.now());
    this.endings.once(id, close);
    connection.once('close', () => {
      clearTimeout(expiry);
      this.endings.off(id, close);
    });
  }

  private rowOf(id: string): (SignIn & { hash: Buffer }) | undefined {
    return this.store
      .statement<SignIn & { hash: Buffer }>(
        'SELECT id, token_id AS tokenId, hash, expires_at AS expiresAt FROM sign_ins WHERE id = ?',
      )
      .get(id);
  }
}
