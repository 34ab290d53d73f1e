import { sha256 } from '../../../platform/hash.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { HalError } from '../../../protocol/errors.js';
import type { Actor } from '../access/actor.js';
import { column } from '../store/columns.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';

const MIGRATIONS = [
  `CREATE TABLE idempotency (
     actor TEXT NOT NULL, key TEXT NOT NULL, request_hash TEXT NOT NULL, result TEXT NOT NULL,
     expires_at INTEGER NOT NULL, PRIMARY KEY (actor, key));
   CREATE INDEX idempotency_by_expiry ON idempotency (expires_at);`,
];

const COLUMNS = {
  actor: column.text,
  key: column.text,
  requestHash: column.text,
  result: column.text,
  expiresAt: column.number,
};

export interface Attempt {
  command: string;
  /** Whether its result holds a secret. */
  secret: boolean;
  input: unknown;
  actor: Actor;
  idempotencyKey: string | undefined;
}

/** Keeps a command's result for a day, so that a repeat with the same Idempotency-Key gets it again. */
export class IdempotencyTable {
  private readonly table: Table<'idempotency', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('commands', MIGRATIONS).table('idempotency', COLUMNS);
  }

  earlierResult(attempt: Attempt): { result: unknown } | undefined {
    const earlier = this.table.find({ actor: ownerOf(attempt), key: attempt.idempotencyKey });
    if (!earlier || earlier.expiresAt <= Date.now()) return undefined;

    if (earlier.requestHash !== hashOf(attempt)) {
      throw new HalError('idempotency_mismatch', 'This Idempotency-Key was used for a different request.');
    }
    if (attempt.secret) {
      const message = `This ${attempt.command} was carried out before, and its secret is shown only once.`;
      throw new HalError('secret_not_kept', message);
    }
    return { result: JSON.parse(earlier.result) };
  }

  recordResult(attempt: Attempt, result: unknown): void {
    if (attempt.idempotencyKey === undefined) return;
    this.store.queries.run(this.table.db.deleteFrom('idempotency').where('expiresAt', '<=', Date.now()));
    this.table.insert({
      actor: ownerOf(attempt),
      key: attempt.idempotencyKey,
      requestHash: hashOf(attempt),
      result: JSON.stringify(attempt.secret ? null : result),
      expiresAt: Date.now() + DAY_MS,
    });
  }
}

function hashOf({ command, input }: Attempt): string {
  return sha256(JSON.stringify([command, input]));
}

/** Each team has its own names. */
function ownerOf({ actor }: Attempt): string {
  return `${actor.team?.name ?? ''}/${actor.name}`;
}
