import type { z } from 'zod';
import type { Logger } from '../../platform/log.js';
import { backoffMs, pause } from '../../platform/waiting.js';
import { messageOf } from '../../protocol/errors.js';
import type { Store } from '../store/index.js';
import { type OutboxRow, OutboxTable } from './table.js';

const RETRY = { firstMs: 200, ceilingMs: 5000 };

export interface Posting {
  /** Rows of one destination leave in order. One that is slow delays no other. */
  destination: string;
  /** Takes the place of a waiting row of the same kind and destination. */
  coalesce?: boolean;
  notBefore?: Date;
}

export type Post<Payload> = (payload: Payload, posting: Posting) => void;

/** All that leaves the supervisor: a row in the transaction that caused it, sent at once and until it arrives. */
export class Outbox {
  private readonly table: OutboxTable;
  private readonly senders = new Map<string, (payload: unknown) => Promise<void>>();
  /** The destinations that are being served, each with the means to cut its wait short. */
  private readonly active = new Map<string, AbortController>();
  private readonly heldPrefixes = new Set<string>();
  private running = false;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {
    this.table = new OutboxTable(store);
  }

  /** Declares a kind of row and gives the function that posts one. `send` is retried if it throws. */
  kind<Payload>(
    name: string,
    schema: z.ZodType<Payload>,
    send: (payload: Payload) => Promise<void>,
  ): Post<Payload> {
    this.senders.set(name, async (payload) => {
      const parsed = schema.safeParse(payload);
      if (parsed.success) await send(parsed.data);
      else
        this.log.error(
          { kind: name, payload },
          'An outbox row is malformed. It is dropped, so that the next can leave.',
        );
    });

    return (payload, { destination, coalesce = false, notBefore }) => {
      this.store.transaction(() => {
        if (coalesce) this.table.removeKind(destination, name);
        this.table.add({
          destination,
          kind: name,
          payload: JSON.stringify(payload),
          notBefore: notBefore?.getTime() ?? 0,
        });
        this.store.afterCommit(() => this.kick(destination));
      });
    };
  }

  /** Drops all that waits for a destination. */
  withdraw(destination: string): void {
    this.table.removeAll(destination);
  }

  countDue(): number {
    return this.table.countDue(Date.now());
  }

  start(): void {
    this.running = true;
    for (const destination of this.table.destinations()) this.kick(destination);
  }

  stop(): void {
    this.running = false;
    for (const wait of this.active.values()) wait.abort();
  }

  /** Cuts short the wait of the destinations with this prefix, as when they are known to be back. */
  retryNow(prefix: string): void {
    for (const [destination, wait] of this.active) if (destination.startsWith(prefix)) wait.abort();
  }

  /** Sends nothing to the destinations with this prefix, until they are released. */
  hold(prefix: string): void {
    this.heldPrefixes.add(prefix);
  }

  release(prefix: string): void {
    if (this.heldPrefixes.delete(prefix)) this.retryNow(prefix);
  }

  private isHeld(destination: string): boolean {
    return [...this.heldPrefixes].some((prefix) => destination.startsWith(prefix));
  }

  private kick(destination: string): void {
    if (!this.running) return;
    if (this.active.has(destination)) this.active.get(destination)?.abort();
    else void this.serve(destination);
  }

  private async serve(destination: string): Promise<void> {
    let failures = 0;
    while (this.running) {
      const row = this.table.next(destination, Date.now());
      if (!row) break;

      const wait = new AbortController();
      this.active.set(destination, wait);
      if (this.isHeld(destination)) await pause(Infinity, wait.signal);
      else if (row.notBefore > Date.now()) await pause(row.notBefore - Date.now(), wait.signal);
      else if (await this.send(row)) failures = 0;
      else await pause(backoffMs(failures++, RETRY), wait.signal);
    }
    this.active.delete(destination);
  }

  private async send({ id, destination, kind, payload }: OutboxRow): Promise<boolean> {
    try {
      const sender = this.senders.get(kind);
      if (!sender) throw new Error('nothing sends this kind');
      await sender(JSON.parse(payload));
      if (this.running) this.table.remove(id);
      return true;
    } catch (error) {
      this.log.debug({ destination, kind }, `An outbox row is not sent yet: ${messageOf(error)}`);
      return false;
    }
  }
}
