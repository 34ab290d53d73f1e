import { EventEmitter } from 'node:events';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { isStorageFailure, messageOf } from '../../../protocol/errors.js';
import { type EventType, sessionBusy, sessionError, sessionIdle } from '../../../protocol/events/index.js';
import type { Outbox, Post } from '../outbox/outbox.js';
import type { Store } from '../store/store.js';
import type { NewEvent } from './log.js';

const BACKLOG = 'projection/';
/** Each of these says how its session stands, so a later one replaces it. */
const TURN_EVENTS = [sessionBusy.type, sessionIdle.type, sessionError.type];

const Missed = z.object({
  name: z.string(),
  id: z.number(),
  event: z.object({
    at: z.string(),
    type: z.string(),
    node: z.object({ id: z.string(), name: z.string() }).optional(),
    project: z.string().nullish(),
    runId: z.string().nullish(),
    sessionId: z.string().nullish(),
    data: z.record(z.string(), z.unknown()),
  }),
});
type Missed = z.infer<typeof Missed>;

interface Projection {
  name: string;
  apply(event: NewEvent, id: number): void;
}

/**
 * Brings each event to the projections that follow its type. One that throws costs the others nothing: it gets
 * the event again from a backlog, with the later events of the same run in their order.
 */
export class Projections {
  readonly changes = new EventEmitter<{
    failed: [name: string, problem: string];
    caughtUp: [name: string, event: NewEvent, isUpToDate: boolean];
  }>();
  private readonly byType = new Map<string, Projection[]>();
  private readonly ofAllTypes: Projection[] = [];
  private readonly postMissed: Post<Missed>;

  constructor(
    private readonly store: Store,
    private readonly outbox: Outbox,
    private readonly log: Logger,
  ) {
    this.postMissed = outbox.timer('projection.missed', Missed, (missed, wasSetAside) =>
      this.catchUp(missed, wasSetAside),
    );
  }

  get hasBacklog(): boolean {
    return this.outbox.hasQueued(BACKLOG);
  }

  on<Data>(type: EventType<Data>, project: (event: NewEvent, data: Data, id: number) => void): void {
    let compiled: typeof type.data | undefined;
    const earlier = this.byType.get(type.type) ?? [];
    const apply: Projection['apply'] = (event, id) => {
      const parsed = (compiled ??= z.compile(type.data)).safeParse(event.data);
      if (parsed.success) project(event, parsed.data, id);
    };
    this.byType.set(type.type, [...earlier, { name: `${type.type}.${earlier.length}`, apply }]);
  }

  onEvery(apply: Projection['apply']): void {
    this.ofAllTypes.push({ name: `all.${this.ofAllTypes.length}`, apply });
  }

  /** Each in a savepoint of its own. */
  readonly applyIsolated = (event: NewEvent, id: number): void => {
    const { hasBacklog } = this;
    for (const projection of this.following(event)) {
      if (hasBacklog && this.outbox.hasQueued(destinationOf(projection.name, event)))
        this.postpone(projection, event, id);
      else this.tryToApply(projection, event, id);
    }
  };

  /** Spares a flood the savepoints. It throws if any projection does. */
  readonly applyDirectly = (event: NewEvent, id: number): void => {
    for (const projection of this.byType.get(event.type) ?? []) projection.apply(event, id);
    for (const projection of this.ofAllTypes) projection.apply(event, id);
  };

  /** For when it is the commit that fails, so that no one projection is to blame. */
  readonly applyLater = (event: NewEvent, id: number): void => {
    for (const projection of this.following(event)) this.postpone(projection, event, id);
  };

  private following({ type }: NewEvent): Projection[] {
    return [...(this.byType.get(type) ?? []), ...this.ofAllTypes];
  }

  private tryToApply(projection: Projection, event: NewEvent, id: number): void {
    try {
      this.store.transaction(() => projection.apply(event, id));
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      const { name } = projection;
      this.log.error({ err: error, eventId: id, projection: name }, 'An event could not be projected.');
      this.postpone(projection, event, id);
      this.changes.emit('failed', name, messageOf(error));
    }
  }

  private postpone({ name }: Projection, event: NewEvent, id: number): void {
    this.postMissed({ name, id, event }, { destination: destinationOf(name, event) });
  }

  private catchUp({ name, id, event }: Missed, wasOvertaken: boolean): void {
    if (!wasOvertaken || !this.isOutdated(event, id))
      for (const projection of this.following(event))
        if (projection.name === name) projection.apply(event, id);
    this.changes.emit('caughtUp', name, event, !this.outbox.hasQueued(`${BACKLOG}${name}/`));
  }

  private isOutdated({ type, sessionId }: NewEvent, id: number): boolean {
    const later =
      'SELECT 1 FROM events WHERE id > ? AND session_id = ? AND type IN (SELECT value FROM json_each(?))';
    return (
      TURN_EVENTS.includes(type) &&
      this.store.statement<object>(later).get(id, sessionId, JSON.stringify(TURN_EVENTS)) !== undefined
    );
  }
}

function destinationOf(name: string, { runId, sessionId, node }: NewEvent): string {
  return `${BACKLOG}${name}/${runId ?? sessionId ?? node?.id ?? ''}/`;
}
