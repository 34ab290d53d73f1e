import { createHash } from 'node:crypto';
import { HalError } from '../../../protocol/errors.js';
import type { Actor } from '../access/actor.js';
import type { Store } from '../store/store.js';

const MIGRATIONS = [
  `CREATE TABLE idempotency (
     actor TEXT NOT NULL, key TEXT NOT NULL, request_hash TEXT NOT NULL, result TEXT NOT NULL,
     expires_at INTEGER NOT NULL, PRIMARY KEY (actor, key));
   CREATE INDEX idempotency_by_expiry ON idempotency (expires_at);`,
];

const IDEMPOTENCY_MS = 24 * 60 * 60 * 1000;

export interface Attempt {
  command: string;
  /** Whether its result holds a secret. */
  secret: boolean;
  input: unknown;
  actor: Actor;
  idempotencyKey: string | undefined;
}

/** The results that an Idempotency-Key can claim again. */
export class CommandRecords {
  constructor(private readonly store: Store) {
    store.migrate('commands', MIGRATIONS);
  }

  earlierResult(attempt: Attempt): { result: unknown } | undefined {
    if (attempt.idempotencyKey === undefined) return undefined;
    const earlier = this.store
      .statement<{ request_hash: string; result: string }>(
        'SELECT request_hash, result FROM idempotency WHERE actor = ? AND key = ? AND expires_at > ?',
      )
      .get(ownerOf(attempt), attempt.idempotencyKey, Date.now());

    if (earlier && earlier.request_hash !== hashOf(attempt)) {
      throw new HalError('idempotency_mismatch', 'This Idempotency-Key was used for a different request.');
    }
    if (earlier && attempt.secret) {
      const message = `This ${attempt.command} was carried out before, and its secret is shown only once.`;
      throw new HalError('secret_not_kept', message);
    }
    return earlier && { result: JSON.parse(earlier.result) };
  }

  recordResult(attempt: Attempt, result: unknown): { result: unknown } {
    if (attempt.idempotencyKey !== undefined) {
      this.store.statement('DELETE FROM idempotency WHERE expires_at <= ?').run(Date.now());
      this.store
        .statement('INSERT INTO idempotency VALUES (?, ?, ?, ?, ?)')
        .run(
          ownerOf(attempt),
          attempt.idempotencyKey,
          hashOf(attempt),
          JSON.stringify(attempt.secret ? null : result),
          Date.now() + IDEMPOTENCY_MS,
        );
    }
    return { result };
  }
}

function hashOf({ command, input }: Attempt): string {
  return createHash('sha256')
    .update(JSON.stringify([command, input]))
    .digest('hex');
}

/** Each team has its own names. */
function ownerOf({ actor }: Attempt): string {
  return `${actor.team?.name ?? ''}/${actor.name}`;
}
