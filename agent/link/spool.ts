import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Logger } from '../../platform/log.js';
import { type EventData, eventsMissing, type EventType, toolExecuted } from '../../protocol/events/index.js';
import { MAX_FRAME_BYTES, type WireEvent } from '../../protocol/wire.js';
import type { Masker } from '../secrets/index.js';
import { type SpooledEvent, SpoolFiles } from './spool-files.js';

const DEFAULT_CAPACITY = 64 * 1024 * 1024;

/** A character takes up to three bytes, and the frame has an envelope. */
const MAX_BATCH_CHARACTERS = MAX_FRAME_BYTES / 4;

export type Origin = Pick<WireEvent, 'project' | 'runId' | 'sessionId' | 'key'>;

export interface EventSink {
  emit<Data extends EventData>(type: EventType<Data>, origin: Origin, data: Data): void;
}

/** Numbers the node's events and keeps them, in memory and on disk, until the hub has acknowledged them. */
export class Spool implements EventSink {
  readonly changes = new EventEmitter<{ appended: []; full: [] }>();

  private readonly stream = randomUUID();
  private readonly files: SpoolFiles;
  private readonly pending: SpooledEvent[];
  private readonly waiting = new Set<{ until: number; resolve(): void }>();
  private pendingCharacters: number;
  private charactersToTrim = 0;
  private lastSeq = 0;
  private acknowledged = 0;
  private isDroppingTools = false;

  constructor(
    folder: string,
    private readonly masker: Masker,
    private readonly log: Logger,
    private readonly capacity: number = DEFAULT_CAPACITY,
  ) {
    this.files = new SpoolFiles(folder);
    this.pending = this.files.recover();
    this.pendingCharacters = sizeOf(this.pending);
  }

  emit<Data extends EventData>({ type }: EventType<Data>, origin: Origin, data: Data): void {
    const isToolActivity = type === toolExecuted.type;
    if (isToolActivity && this.pendingCharacters > this.capacity / 2) return this.dropToolEvents();

    const seq = ++this.lastSeq;
    const event = {
      stream: this.stream,
      seq,
      json: encode({ seq, at: new Date().toISOString(), type, ...origin, data: this.masker.data(data) }),
    };
    this.pending.push(event);
    this.pendingCharacters += event.json.length;
    try {
      this.files.append(event, { flush: !isToolActivity });
    } catch (error) {
      this.log.error(
        { err: error },
        'An event could not be spooled. It is kept in memory until the hub has it.',
      );
    }

    this.changes.emit('appended');
    if (this.pendingCharacters > this.capacity) this.changes.emit('full');
  }

  /** The events of one stream that follow `position`, as many as fit a frame, and the position after them. */
  batchAfter(position: number): { events: SpooledEvent[]; position: number } {
    const start = Math.max(0, position - this.acknowledged);
    const events: SpooledEvent[] = [];
    let size = 0;
    for (let index = start; index < this.pending.length; index++) {
      const event = this.pending[index];
      if (!event || event.stream !== this.pending[start]?.stream) break;
      size += event.json.length;
      if (size > MAX_BATCH_CHARACTERS) break;
      events.push(event);
    }
    return { events, position: this.acknowledged + start + events.length };
  }

  /** How many of the events up to `position` the hub has not acknowledged. */
  unacknowledged(position: number): number {
    return Math.max(0, position - this.acknowledged);
  }

  acknowledge(stream: string, seq: number): void {
    const firstKept = this.pending.findIndex((event) => event.stream !== stream || event.seq > seq);
    const released = this.pending.splice(0, firstKept === -1 ? this.pending.length : firstKept);
    if (released.length === 0) return;

    this.acknowledged += released.length;
    this.pendingCharacters -= sizeOf(released);
    this.trimFile(stream, sizeOf(released));
    if (this.pending.length === 0) this.isDroppingTools = false;

    for (const waiter of this.waiting) {
      if (waiter.until <= this.acknowledged && this.waiting.delete(waiter)) waiter.resolve();
    }
  }

  /** Resolves when the hub has every event so far. */
  async drained(): Promise<void> {
    if (this.pending.length === 0) return;
    await new Promise<void>((resolve) =>
      this.waiting.add({ until: this.acknowledged + this.pending.length, resolve }),
    );
  }

  /** A busy stream never drains, so its file is also compacted once most of it is acknowledged. */
  private trimFile(stream: string, releasedCharacters: number): void {
    this.charactersToTrim += releasedCharacters;
    const isWorthIt = this.charactersToTrim > Math.max(this.pendingCharacters, this.capacity / 16);
    if (this.pending[0]?.stream === stream && !isWorthIt) return;

    this.charactersToTrim = 0;
    try {
      this.files.keepOnly(
        stream,
        this.pending.filter((event) => event.stream === stream),
      );
    } catch (error) {
      this.log.warn({ err: error }, 'The spool could not be trimmed.');
    }
  }

  private dropToolEvents(): void {
    if (this.isDroppingTools) return;
    this.isDroppingTools = true;
    this.emit(
      eventsMissing,
      {},
      { detail: 'The spool is filling, so tool activity is left out until it drains.' },
    );
  }
}

function sizeOf(events: SpooledEvent[]): number {
  return events.reduce((sum, { json }) => sum + json.length, 0);
}

/** Drops the data of an event too large for a frame, which would block all later events. */
function encode(event: WireEvent): string {
  const json = JSON.stringify(event);
  return json.length <= MAX_BATCH_CHARACTERS ? json : JSON.stringify({ ...event, data: { tooLarge: true } });
}
