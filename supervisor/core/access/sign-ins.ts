import { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import * as z from 'zod';
import { HOUR_MS } from '../../../protocol/durations.js';
import { newId } from '../store/ids.js';
import { column, type RowOf } from '../store/columns.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';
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

const COLUMNS = {
  id: column.text,
  /** The sign-in acts as this token, and ends when that is revoked. */
  tokenId: column.text,
  hash: z.instanceof(Buffer<ArrayBufferLike>),
  expiresAt: column.number,
};

export type SignIn = Omit<RowOf<typeof COLUMNS>, 'hash'>;

export function isLinkCode(secret: string): boolean {
  return idInSecret(secret)?.startsWith(KINDS.link.letter) ?? false;
}

/** Expiring secrets for sign-in links and browser cookies, so that neither has to hold a token. */
export class SignIns {
  /** Each event is named by the id of the sign-in that was ended. */
  private readonly endings = new EventEmitter().setMaxListeners(0);
  private readonly table: Table<'signIns', typeof COLUMNS>;

  /** The server's token is part of every hash, so a new one signs everybody out. */
  constructor(
    private readonly store: Store,
    private readonly serverToken: string,
  ) {
    this.table = store.migrate('sign-ins', MIGRATIONS).table('signIns', COLUMNS);
  }

  issue(kind: Kind, tokenId: string): { secret: string; expiresAt: Date } {
    const { letter, lifeMs } = KINDS[kind];
    const id = newId(letter, (candidate) => this.table.has({ id: candidate }));
    const secret = newSecret(id);
    const expiresAt = Date.now() + lifeMs;
    const hash = digest(secret + this.serverToken);
    this.store.transaction(() => {
      this.store.queries.run(this.table.db.deleteFrom('signIns').where('expiresAt', '<=', Date.now()));
      this.table.insert({ id, tokenId, hash, expiresAt });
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
    const row = this.table.find({ id: idInSecret(secret) });
    if (!row?.id.startsWith(KINDS[kind].letter) || row.expiresAt <= Date.now()) return undefined;
    const { hash, ...signIn } = row;
    return matches(secret + this.serverToken, hash) ? signIn : undefined;
  }

  end({ id }: SignIn): void {
    this.table.delete({ id });
    this.endings.emit(id);
  }

  endAll(): void {
    this.table.delete({});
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
}
