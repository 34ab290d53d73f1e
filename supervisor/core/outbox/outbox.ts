import type { z } from 'zod';
import type { Logger } from '../../../platform/log.js';
import { backoffMs, pause } from '../../../platform/waiting.js';
import { HalError } from '../../../protocol/errors.js';
import { defineHook, type Hooks } from '../hooks.js';
import type { Store } from '../store/store.js';
import { type OutboxRow, OutboxTable, type SetAside } from './table.js';

const RETRY = { firstMs: 200, ceilingMs: 5000 };
/** After so many failures that no outage explains, a row is set aside and the next may leave. */
const MOST_FAILURES = 5;
const SET_ASIDE_MS = 60 * 60_000;
/** `pause` leaves out the machine's sleep and `notBefore` does not, so a long wait reads the clock this often. */
const LONGEST_WAIT_MS = 60_000;

/** Called with every kind that has rows set aside, whenever that may have changed. */
export const rowsSetAside = defineHook<[kinds: SetAside[]]>();

export interface Posting {
  /** Rows of one destination leave in order. One that is slow delays no other. */
  destination: string;
  /** Takes the place of a waiting row of the same kind and destination. */
  coalesce?: boolean;
  notBefore?: Date;
}

export type Post<Payload> = (payload: Payload, posting: Posting) => void;

/**
 * Delivers what leaves the supervisor, and keeps its timers. Each is a row, written in the transaction that
 * caused it, so no restart loses one.
 */
export class Outbox {
  private readonly table: OutboxTable;
  private readonly senders = new Map<string, (row: OutboxRow) => Promise<void> | void>();
  /** The destinations that are being drained, each with the controller that aborts its wait. */
  private readonly active = new Map<string, AbortController>();
  private readonly heldPrefixes = new Set<string>();
  private hasSetAside = false;
  private running = false;

  constructor(
    private readonly store: Store,
    private readonly hooks: Hooks,
    private readonly log: Logger,
  ) {
    this.table = new OutboxTable(store);
  }

  /** Declares a kind of delivery, and gives the function that posts one. A temporary `HalError` is waited out. */
  kind<Payload>(
    name: string,
    schema: z.ZodType<Payload>,
    send: (payload: Payload) => Promise<void>,
  ): Post<Payload> {
    this.senders.set(name, async ({ id, payload }) => {
      await send(schema.parse(JSON.parse(payload)));
      if (this.running) this.table.rows.delete({ id });
    });
    return this.posterOf(name);
  }

  /** Declares a kind of timer. It fires exactly once, as `fire` shares a transaction with the removal of its row. */
  timer<Payload>(
    name: string,
    schema: z.ZodType<Payload>,
    fire: (payload: Payload, wasSetAside: boolean) => void,
  ): Post<Payload> {
    this.senders.set(name, ({ id, payload, problem }) =>
      this.store.transaction(() => {
        this.table.rows.delete({ id });
        fire(schema.parse(JSON.parse(payload)), problem !== null);
      }),
    );
    return this.posterOf(name);
  }

  /** Whether a destination with this prefix has a row that is not set aside. */
  hasQueued(prefix: string): boolean {
    return this.table.hasQueued(prefix);
  }

  private posterOf<Payload>(name: string): Post<Payload> {
    return (payload, { destination, coalesce = false, notBefore }) => {
      this.store.transaction(() => {
        if (coalesce) this.table.rows.delete({ destination, kind: name });
        this.table.rows.insert({
          destination,
          kind: name,
          payload: JSON.stringify(payload),
          notBefore: notBefore?.getTime() ?? 0,
        });
        this.store.afterCommit(() => this.wake(destination));
      });
    };
  }

  countDue(): number {
    return this.table.countDue(Date.now());
  }

  start(): void {
    this.running = true;
    // A new version may have fixed what made those rows fail.
    this.table.retrySetAsideNow();
    this.reportSetAside();
    for (const destination of this.table.destinations()) this.wake(destination);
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

  private wake(destination: string): void {
    if (!this.running) return;
    if (this.active.has(destination)) this.active.get(destination)?.abort();
    else void this.drain(destination);
  }

  private async drain(destination: string): Promise<void> {
    let [failures, permanentFailures] = [0, 0];
    while (this.running) {
      const row = this.table.next(destination, Date.now());
      if (!row) break;

      const wait = new AbortController();
      this.active.set(destination, wait);
      const waitMs = this.isHeld(destination)
        ? Infinity
        : Math.min(row.notBefore - Date.now(), LONGEST_WAIT_MS);
      if (waitMs > 0) {
        await pause(waitMs, wait.signal);
        continue;
      }

      const error = await this.send(row);
      if (error && !error.isTemporary) permanentFailures++;
      const isPoisoned =
        error && (permanentFailures >= MOST_FAILURES || (permanentFailures > 0 && row.problem !== null));
      if (!error || (isPoisoned && this.setAside(row, error))) [failures, permanentFailures] = [0, 0];
      // A new row cuts short only the wait for an outage, or a flood would use up the tries at once.
      else await pause(backoffMs(failures++, RETRY), error.isTemporary ? wait.signal : undefined);
    }
    this.active.delete(destination);
  }

  private async send(row: OutboxRow): Promise<HalError | undefined> {
    const { destination, kind } = row;
    try {
      const sender = this.senders.get(kind);
      if (!sender) throw new Error('Nothing sends this kind.');
      await sender(row);
      if (this.running && this.hasSetAside) this.reportSetAside();
      return undefined;
    } catch (thrown) {
      const error = HalError.from(thrown);
      this.log.debug({ destination, kind }, `An outbox row is not sent yet: ${error.message}`);
      return error;
    }
  }

  /** Gives false if it cannot be recorded, as on a full disk. */
  private setAside({ id, destination, kind }: OutboxRow, { message }: HalError): boolean {
    try {
      this.store.transaction(() => {
        this.table.rows.update({ id }, { problem: message, notBefore: Date.now() + SET_ASIDE_MS });
        this.reportSetAside();
      });
    } catch {
      return false;
    }
    this.log.error({ destination, kind }, `An outbox row keeps failing, and is set aside: ${message}`);
    return true;
  }

  private reportSetAside(): void {
    const kinds = this.table.setAsideByKind();
    this.hasSetAside = kinds.length > 0;
    this.hooks.call(rowsSetAside, kinds);
  }
}
