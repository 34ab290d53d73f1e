import * as z from 'zod';
import type { Page } from '../../../protocol/records/index.js';
import { Token } from '../../../protocol/tokens.js';
import { column, type RowOf } from '../store/columns.js';
import { newId } from '../store/ids.js';
import { mapPage, rowsAfter, toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';
import { digest, idInSecret, matches, newSecret } from './secrets.js';

const MIGRATIONS = [
  `CREATE TABLE tokens (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL COLLATE NOCASE,
     access TEXT NOT NULL, hash BLOB NOT NULL, created_by TEXT NOT NULL, created_at TEXT NOT NULL,
     revoked_at TEXT, expires_at TEXT, uses_left INTEGER CHECK (uses_left >= 0), team TEXT, node_id TEXT,
     succeeds TEXT);
   CREATE UNIQUE INDEX tokens_by_name ON tokens (name, coalesce(team, '')) WHERE revoked_at IS NULL;`,
];

const COLUMNS = { ...Token.shape, position: column.generated, hash: z.instanceof(Buffer<ArrayBufferLike>) };

/** A token with its secret, which exists only in the answer to whoever asked for it. */
export type IssuedToken = Token & { token: string };

type NewToken = Pick<Token, 'id' | 'name' | 'access' | 'team' | 'createdBy'> & Partial<Token>;

/** Tokens and invites. Revoked and expired ones stay, so that a refusal can say what became of them. */
export class TokenTable {
  private readonly table: Table<'tokens', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('access', MIGRATIONS).table('tokens', COLUMNS);
  }

  freeId(kind: string): string {
    return newId(kind, (id) => this.table.has({ id }));
  }

  insert(fields: NewToken): IssuedToken {
    const createdAt = new Date().toISOString();
    const record = Token.parse({ expiresAt: null, usesLeft: null, revokedAt: null, createdAt, ...fields });
    const token = newSecret(record.id);
    this.table.insert({ ...record, hash: digest(token) });
    return { ...record, token };
  }

  find(id: string): Token | undefined {
    const row = this.table.find({ id });
    return row && withoutHash(row);
  }

  /** By its id, or by its name unless it is revoked. Each team has its own names. */
  matching(reference: string): Token[] {
    const query = this.table.db
      .selectFrom('tokens')
      .selectAll()
      .where((eb) => eb('id', '=', reference).or(eb.and({ name: reference, revokedAt: null })));
    return this.store.queries.all(query).map(withoutHash);
  }

  withSecret(secret: string): Token | undefined {
    const row = this.table.find({ id: idInSecret(secret) });
    return row && matches(secret, row.hash) ? withoutHash(row) : undefined;
  }

  /** Those that can still be used, of one team or of all. */
  page(limit: number, after: string | undefined, team: string | null): Page<Token> {
    const now = new Date(Date.now()).toISOString();
    let query = this.table.db
      .selectFrom('tokens')
      .selectAll()
      .where('position', '>', rowsAfter(after))
      .where('revokedAt', 'is', null)
      .where((eb) => eb('access', '!=', 'invite').or(eb('usesLeft', '>', 0).and('expiresAt', '>', now)));
    if (team !== null) query = query.where('team', '=', team);
    const rows = this.store.queries.all(query.orderBy('position').limit(limit + 1));
    return mapPage(toPage(rows, limit, 'position'), withoutHash);
  }

  idsInTeams(): string[] {
    return this.table.all({ revokedAt: null }).flatMap(({ id, team }) => (team === null ? [] : id));
  }

  hashOf(id: string): Buffer | undefined {
    return this.table.find({ id, revokedAt: null })?.hash;
  }

  update(id: string, changes: Partial<Pick<Token, 'revokedAt' | 'usesLeft'>>): void {
    this.table.update({ id }, changes);
  }
}

function withoutHash({ hash: _hash, position: _position, ...token }: RowOf<typeof COLUMNS>): Token {
  return token;
}
