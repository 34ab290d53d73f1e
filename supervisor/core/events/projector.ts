import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { isStorageFailure, messageOf } from '../../../protocol/errors.js';
import {
  askClosed,
  type EventType,
  jobFinished,
  jobStarted,
  sessionAsked,
  sessionBusy,
  sessionError,
  sessionIdle,
} from '../../../protocol/events/index.js';
import type { Capabilities } from '../capability.js';
import { defineHook, type Hooks } from '../hooks.js';
import type { Outbox, Post } from '../outbox/outbox.js';
import type { Store } from '../store/store.js';
import type { NewEvent } from './log.js';

const BACKLOG = 'projection/';
/** Each of these says how its session stands, so a later one replaces it. */
const TURN_EVENTS = [sessionBusy.type, sessionIdle.type, sessionError.type];
/** By the type of an event that opens something: the type that closes it, and the field that pairs them. */
const CLOSED_BY = new Map([
  [jobStarted.type, { type: jobFinished.type, field: 'jobId' }],
  [sessionAsked.type, { type: askClosed.type, field: 'askId' }],
]);

const Data = z.record(z.string(), z.unknown());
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
    data: Data,
  }),
});
type Missed = z.infer<typeof Missed>;

export const projectionFailed = defineHook<[capability: string, problem: string]>();
export const projectionCaughtUp = defineHook<[capability: string, event: NewEvent, isUpToDate: boolean]>();

export interface Projection {
  /** Null for all types. */
  type: string | null;
  apply: (event: NewEvent, id: number) => void;
}

/** An event whose data has another shape is kept in the log, and projects nothing. */
export function onEvent<Shape>(
  { type, data }: EventType<Shape>,
  project: (event: NewEvent, data: Shape, id: number) => void,
): Projection {
  let compiled: typeof data | undefined;
  return {
    type,
    apply(event, id) {
      const parsed = (compiled ??= z.compile(data)).safeParse(event.data);
      if (parsed.success) project(event, parsed.data, id);
    },
  };
}

export function onEveryEvent(apply: Projection['apply']): Projection {
  return { type: null, apply };
}

type NamedProjection = Projection & { name: string };

/**
 * Brings each event to the capabilities that follow its type. One that throws costs the others nothing: it gets
 * the event again from a backlog, with the later events of the same run in their order.
 */
export class Projector {
  private readonly byType = new Map<string | null, NamedProjection[]>();
  private readonly postMissed: Post<Missed>;

  constructor(
    private readonly store: Store,
    private readonly outbox: Outbox,
    private readonly hooks: Hooks,
    private readonly log: Logger,
  ) {
    this.postMissed = outbox.timer('projection.missed', Missed, (missed, wasSetAside) =>
      this.catchUp(missed, wasSetAside),
    );
  }

  get hasBacklog(): boolean {
    return this.outbox.hasQueued(BACKLOG);
  }

  /** The assembly calls this once, before anything starts. */
  install(capabilities: Capabilities): void {
    const all = Object.entries(capabilities).flatMap(([name, { projections = [] }]) =>
      projections.map((projection) => ({ ...projection, name })),
    );
    for (const type of new Set(all.map((projection) => projection.type)))
      this.byType.set(
        type,
        all.filter((projection) => projection.type === type || projection.type === null),
      );
  }

  /** Each capability's in a savepoint of its own. */
  readonly applyIsolated = (event: NewEvent, id: number): void => {
    const { hasBacklog } = this;
    for (const name of this.capabilitiesFor(event)) {
      if (hasBacklog && this.outbox.hasQueued(destinationOf(name, event))) this.postpone(name, event, id);
      else this.tryToApply(name, event, id);
    }
  };

  /** Spares a flood the savepoints. It throws if any projection does. */
  readonly applyDirectly = (event: NewEvent, id: number): void => {
    for (const { apply } of this.projectionsFor(event)) apply(event, id);
  };

  /** For when it is the commit that fails, so that no one capability is to blame. */
  readonly applyLater = (event: NewEvent, id: number): void => {
    for (const name of this.capabilitiesFor(event)) this.postpone(name, event, id);
  };

  private projectionsFor({ type }: NewEvent): NamedProjection[] {
    return this.byType.get(type) ?? this.byType.get(null) ?? [];
  }

  private capabilitiesFor(event: NewEvent): Set<string> {
    return new Set(this.projectionsFor(event).map(({ name }) => name));
  }

  private apply(name: string, event: NewEvent, id: number): void {
    for (const projection of this.projectionsFor(event))
      if (projection.name === name) projection.apply(event, id);
  }

  private tryToApply(name: string, event: NewEvent, id: number): void {
    try {
      this.store.transaction(() => this.apply(name, event, id));
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      this.log.error({ err: error, eventId: id, capability: name }, 'An event could not be projected.');
      this.postpone(name, event, id);
      this.hooks.call(projectionFailed, name, messageOf(error));
    }
  }

  private postpone(name: string, event: NewEvent, id: number): void {
    this.postMissed({ name, id, event }, { destination: destinationOf(name, event) });
  }

  private catchUp({ name, id, event }: Missed, wasOvertaken: boolean): void {
    if (!wasOvertaken || !this.isOutdated(event, id)) this.apply(name, event, id);
    if (wasOvertaken) this.closeAgain(name, event, id);
    this.hooks.call(projectionCaughtUp, name, event, !this.outbox.hasQueued(`${BACKLOG}${name}/`));
  }

  /** The event that closes this one found nothing to close, if it came first. */
  private closeAgain(name: string, event: NewEvent, id: number): void {
    const { type, field } = CLOSED_BY.get(event.type) ?? {};
    if (!type || !field) return;
    const sql = 'SELECT id, data FROM events WHERE id > ? AND run_id IS ? AND type = ? AND data ->> ? = ?';
    const later = this.store
      .statement<{ id: number; data: string }>(sql)
      .get(id, event.runId ?? null, type, field, event.data[field]);
    if (later) this.apply(name, { ...event, type, data: Data.parse(JSON.parse(later.data)) }, later.id);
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
