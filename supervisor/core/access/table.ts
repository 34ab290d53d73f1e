import type { Page } from '../../../protocol/records/index.js';
import type { Token } from '../../../protocol/tokens.js';
import { newId } from '../store/ids.js';
import { rowsAfter, toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import { digest, idInSecret, matches, newSecret } from './secrets.js';

const MIGRATIONS = [
  `CREATE TABLE tokens (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL COLLATE NOCASE,
     access TEXT NOT NULL, hash BLOB NOT NULL, created_by TEXT NOT NULL, created_at TEXT NOT NULL,
     revoked_at TEXT, expires_at TEXT, uses_left INTEGER CHECK (uses_left >= 0), team TEXT, node_id TEXT,
     succeeds TEXT);
   CREATE UNIQUE INDEX tokens_by_name ON tokens (name, coalesce(team, '')) WHERE revoked_at IS NULL;`,
];

const COLUMNS = `id, name, access, team, node_id AS nodeId, succeeds, created_by AS createdBy, created_at AS createdAt, revoked_at AS revokedAt,
                 expires_at AS expiresAt, uses_left AS usesLeft`;

/** A token with its secret, which exists only in the answer to whoever asked for it. */
export type IssuedToken = Token & { token: string };

type NewToken = Omit<Token, 'createdAt' | 'revokedAt'>;

/** Tokens and invites. Closed ones stay, so that a refusal can say what became of them. */
export class TokenTable {
  constructor(private readonly store: Store) {
    store.migrate('access', MIGRATIONS);
  }

  freeId(kind: string): string {
    return newId(kind, (id) => this.find(id) !== undefined);
  }

  insert(fields: NewToken): IssuedToken {
    const record = { ...fields, createdAt: new Date().toISOString(), revokedAt: null };
    const token = newSecret(record.id);
    this.store
      .statement(
        `INSERT INTO tokens (id, name, access, hash, created_by, created_at, expires_at, uses_left, team, node_id, succeeds)
         VALUES (@id, @name, @access, @hash, @createdBy, @createdAt, @expiresAt, @usesLeft, @team, @nodeId, @succeeds)`,
      )
      .run({ ...record, hash: digest(token) });
    return { ...record, token };
  }

  find(id: string): Token | undefined {
    return this.store.statement<Token>(`SELECT ${COLUMNS} FROM tokens WHERE id = ?`).get(id);
  }

  /** By its id, or by its name unless it is revoked. Each team has its own names. */
  matching(reference: string): Token[] {
    return this.store
      .statement<Token>(
        `SELECT ${COLUMNS} FROM tokens WHERE id = @reference OR (name = @reference AND revoked_at IS NULL)`,
      )
      .all({ reference });
  }

  withSecret(secret: string): Token | undefined {
    const row = this.store
      .statement<Token & { hash: Buffer }>(`SELECT ${COLUMNS}, hash FROM tokens WHERE id = ?`)
      .get(idInSecret(secret) ?? '');
    if (!row) return undefined;
    const { hash, ...token } = row;
    return matches(secret, hash) ? token : undefined;
  }

  /** Those that can still be used, of one team or of all. */
  page(limit: number, after: string | undefined, team: string | null): Page<Token> {
    const rows = this.store
      .statement<Token & { position: number }>(
        `SELECT position, ${COLUMNS} FROM tokens
         WHERE position > ? AND team IS coalesce(?, team) AND revoked_at IS NULL AND (access != 'invite' OR (uses_left > 0 AND expires_at > ?))
         ORDER BY position LIMIT ?`,
      )
      .all(rowsAfter(after), team, new Date(Date.now()).toISOString(), limit + 1);
    return toPage(rows, limit, {
      cursorOf: ({ position }) => position,
      itemOf: ({ position: _, ...token }) => token,
    });
  }

  idsInTeams(): string[] {
    const select = 'SELECT id FROM tokens WHERE team IS NOT NULL AND revoked_at IS NULL';
    return this.store
      .statement<{ id: string }>(select)
      .all()
      .map(({ id }) => id);
  }

  hashOf(id: string): Buffer | undefined {
    return this.store
      .statement<{ hash: Buffer }>('SELECT hash FROM tokens WHERE id = ? AND revoked_at IS NULL')
      .get(id)?.hash;
  }

  markRevoked(id: string, at: string): void {
    this.store.statement('UPDATE tokens SET revoked_at = ? WHERE id = ?').run(at, id);
  }

  spendUse(id: string): void {
    this.store.statement('UPDATE tokens SET uses_left = uses_left - 1 WHERE id = ?').run(id);
  }
}
