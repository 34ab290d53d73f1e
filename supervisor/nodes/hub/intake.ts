import { HalError, isStorageFailure } from '../../../protocol/errors.js';
import { eventsMissing } from '../../../protocol/events/index.js';
import type { EventsFrame, WireEvent } from '../../../protocol/wire.js';
import type { CoreServices, NewEvent, Statement } from '../../core/index.js';
import { filterNodeEvent } from '../hooks.js';
import { CommitScheduler } from './commit-scheduler.js';
import { ReconnectStorm } from './reconnect-storm.js';

const MIGRATIONS = [
  `CREATE TABLE streams (
     node_id TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (node_id, stream)) WITHOUT ROWID;`,
];

const UTC_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

export interface Sender {
  readonly node: { id: string; name: string };
  acknowledge(stream: string, seq: number): void;
  /** The events were not stored. The node still has them, and has to send them again. */
  askToResend(error: HalError): void;
}

/** A sender's events of one stream. */
interface Delivery {
  sender: Sender;
  stream: string;
  items: WireEvent[];
}

/** Group commit: all events that have arrived since the last one share a transaction and its fsync. */
export class Intake {
  private readonly readPosition: Statement<{ seq: number }>;
  private readonly writePosition: Statement;
  /** Senders whose events are dropped, as they would be stored ahead of those that must be resent. */
  private readonly heldBack = new WeakSet<Sender>();
  private readonly scheduler: CommitScheduler;
  private waiting: Delivery[] = [];
  private latestOf = new Map<Sender, Delivery>();

  constructor(
    private readonly deps: CoreServices,
    storm: Pick<ReconnectStorm, 'isActive'>,
  ) {
    const { store } = deps;
    this.scheduler = new CommitScheduler(() => this.commit(), storm);
    store.migrate('hub', MIGRATIONS);
    this.readPosition = store.statement('SELECT seq FROM streams WHERE node_id = ? AND stream = ?');
    this.writePosition = store.statement('REPLACE INTO streams VALUES (?, ?, ?)');
  }

  accept(sender: Sender, { stream, items }: EventsFrame): void {
    if (this.heldBack.has(sender)) return;
    this.scheduler.add(items.length);

    const latest = this.latestOf.get(sender);
    if (latest?.stream === stream) {
      latest.items.push(...items);
    } else {
      const delivery = { sender, stream, items };
      this.waiting.push(delivery);
      this.latestOf.set(sender, delivery);
    }
  }

  commit(): void {
    const deliveries = this.waiting;
    if (deliveries.length === 0) return;
    this.waiting = [];
    // After `clear()`, V8 would keep the events until its next full collection.
    this.latestOf = new Map();

    try {
      const positions = this.storeAll(deliveries);
      deliveries.forEach(({ sender, stream }, index) => sender.acknowledge(stream, positions[index] ?? 0));
    } catch (error) {
      const failure = HalError.from(error);
      this.deps.log.error(`Events cannot be stored, so none is acknowledged: ${failure.explanation}`);
      for (const { sender } of deliveries) {
        this.holdBack(sender);
        // On a full disk the node stays connected, for the brakes. It is asked when there is room again.
        if (failure.code !== 'storage_failed') sender.askToResend(failure);
      }
    }
  }

  /** Drops all that comes on this connection from now on. The node still has it. */
  holdBack(sender: Sender): void {
    this.heldBack.add(sender);
  }

  isHeldBack(sender: Sender): boolean {
    return this.heldBack.has(sender);
  }

  /** Tries without savepoints, which are slow; then with one for each projection; and last with all projections put off. */
  private storeAll(deliveries: Delivery[]): number[] {
    const { hasBacklog, applyDirectly, applyIsolated, applyLater } = this.deps.events.projector;
    const storeWith = (project: typeof applyDirectly): number[] =>
      this.deps.store.transaction(() =>
        deliveries.map((delivery) =>
          this.storeDelivery(delivery, (event) => this.deps.events.appendWith(project, event)),
        ),
      );

    for (const project of hasBacklog ? [applyIsolated] : [applyDirectly, applyIsolated]) {
      try {
        return storeWith(project);
      } catch (error) {
        if (isStorageFailure(error)) throw error;
      }
    }
    return storeWith(applyLater);
  }

  /** Gives the number up to which the stream is stored. */
  private storeDelivery(
    { sender: { node }, stream, items }: Delivery,
    append: (event: NewEvent) => unknown,
  ): number {
    const { events, hooks } = this.deps;
    let position = this.readPosition.get(node.id, stream)?.seq ?? 0;
    for (const { seq, at, type, project, runId, sessionId, key, data } of items) {
      if (seq <= position) continue;
      if (seq > position + 1)
        events.record(
          eventsMissing,
          { node },
          { detail: `Events ${position + 1} to ${seq - 1} of a stream never arrived.` },
        );
      // The node comes last: a harness's ids rise with time, so the whole fleet's keys land on a few pages.
      const ownKey = key ? `${key}@${node.id}` : undefined;
      const event = { at: inUtc(at), type, node, project, runId, sessionId, key: ownKey, data };
      append(hooks.call(filterNodeEvent, event)[0] ?? event);
      position = seq;
    }
    this.writePosition.run(node.id, stream, position);
    return position;
  }
}

function inUtc(time: string): string {
  return UTC_TIME.test(time) ? time : new Date(Date.parse(time) || Date.now()).toISOString();
}
