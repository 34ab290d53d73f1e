import type { Logger } from '../../../platform/log.js';
import { HalError, isStorageFailure } from '../../../protocol/errors.js';
import type { EventsFrame, WireEvent } from '../../../protocol/wire.js';
import type { EventLog, NewEvent, Statement, Store } from '../../core/index.js';
import { Pace } from './commit-scheduler.js';
import { Crowd } from './reconnect-storm.js';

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

export type GapListener = (node: Sender['node'], firstMissing: number, lastMissing: number) => void;

/** A sender's events of one stream. */
interface Delivery {
  sender: Sender;
  stream: string;
  items: WireEvent[];
}

/** Group commit: all events that have arrived since the last one share a transaction and its fsync. */
export class Intake {
  readonly crowd = new Crowd();

  private readonly readPosition: Statement<{ seq: number }>;
  private readonly writePosition: Statement;
  private readonly latestOf = new Map<Sender, Delivery>();
  /** What these have sent since their refusal would be stored ahead of what they have to resend. */
  private readonly refused = new WeakSet<Sender>();
  private readonly pace = new Pace(() => this.commit(), this.crowd);
  private waiting: Delivery[] = [];

  /** Gives the event, or what is to be logged in its place. */
  screen: (event: NewEvent) => NewEvent = (event) => event;

  constructor(
    private readonly store: Store,
    private readonly events: EventLog,
    private readonly onGap: GapListener,
    private readonly log: Logger,
  ) {
    store.migrate('hub', MIGRATIONS);
    this.readPosition = store.statement('SELECT seq FROM streams WHERE node_id = ? AND stream = ?');
    this.writePosition = store.statement('REPLACE INTO streams VALUES (?, ?, ?)');
  }

  accept(sender: Sender, { stream, items }: EventsFrame): void {
    if (this.refused.has(sender)) return;
    this.pace.add(items.length);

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
    this.latestOf.clear();

    try {
      const positions = this.storeAll(deliveries);
      deliveries.forEach(({ sender, stream }, index) => sender.acknowledge(stream, positions[index] ?? 0));
    } catch (error) {
      const failure = HalError.from(error);
      this.log.error(`Events cannot be stored, so none is acknowledged: ${failure.explanation}`);
      for (const { sender } of deliveries) {
        this.holdBack(sender);
        // On a full disk the node stays connected, for the brakes. It is asked when there is room again.
        if (failure.code !== 'storage_failed') sender.askToResend(failure);
      }
    }
  }

  /** Drops all that comes on this connection from now on. The node still has it. */
  holdBack(sender: Sender): void {
    this.refused.add(sender);
  }

  isHeldBack(sender: Sender): boolean {
    return this.refused.has(sender);
  }

  /** The quickest way that works: a flood pays for savepoints only after a projection has thrown. */
  private storeAll(deliveries: Delivery[]): number[] {
    const { hasBacklog, applyDirectly, applyIsolated, applyLater } = this.events.projections;
    const storeWith = (project: typeof applyDirectly): number[] =>
      this.store.transaction(() =>
        deliveries.map((delivery) =>
          this.storeDelivery(delivery, (event) => this.events.appendWith(project, event)),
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
    let position = this.readPosition.get(node.id, stream)?.seq ?? 0;
    for (const { seq, at, type, project, runId, sessionId, key, data } of items) {
      if (seq <= position) continue;
      if (seq > position + 1) this.onGap(node, position + 1, seq - 1);

      append(
        this.screen({
          at: inUtc(at),
          type,
          node,
          project,
          runId,
          sessionId,
          // The node comes last: a harness's ids rise with time, so the whole fleet's keys land on a few pages.
          key: key ? `${key}@${node.id}` : undefined,
          data,
        }),
      );
      position = seq;
    }
    this.writePosition.run(node.id, stream, position);
    return position;
  }
}

function inUtc(time: string): string {
  return UTC_TIME.test(time) ? time : new Date(Date.parse(time) || Date.now()).toISOString();
}
