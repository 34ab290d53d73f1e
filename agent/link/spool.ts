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
  private readonly held: SpooledEvent[];
  private readonly waiting = new Set<{ until: number; resolve(): void }>();
  private heldCharacters: number;
  private charactersToTrim = 0;
  private lastSeq = 0;
  private acknowledged = 0;
  private leavingOutTools = false;

  constructor(
    folder: string,
    private readonly masker: Masker,
    private readonly log: Logger,
    private readonly capacity: number = DEFAULT_CAPACITY,
  ) {
    this.files = new SpoolFiles(folder);
    this.held = this.files.recover();
    this.heldCharacters = sizeOf(this.held);
  }

  emit<Data extends EventData>({ type }: EventType<Data>, origin: Origin, data: Data): void {
    const isToolActivity = type === toolExecuted.type;
    if (isToolActivity && this.heldCharacters > this.capacity / 2) return this.leaveOutTools();

    const seq = ++this.lastSeq;
    const event = {
      stream: this.stream,
      seq,
      json: encode({ seq, at: new Date().toISOString(), type, ...origin, data: this.masker.data(data) }),
    };
    this.held.push(event);
    this.heldCharacters += event.json.length;
    try {
      this.files.append(event, { flush: !isToolActivity });
    } catch (error) {
      this.log.error(
        { err: error },
        'An event could not be spooled. It is kept in memory until the hub has it.',
      );
    }

    this.changes.emit('appended');
    if (this.heldCharacters > this.capacity) this.changes.emit('full');
  }

  /** The events of one stream that follow `position`, as many as fit a frame, and the position after them. */
  batchAfter(position: number): { events: SpooledEvent[]; position: number } {
    const start = Math.max(0, position - this.acknowledged);
    const events: SpooledEvent[] = [];
    let size = 0;
    for (let index = start; index < this.held.length; index++) {
      const event = this.held[index];
      if (!event || event.stream !== this.held[start]?.stream) break;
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
    const firstKept = this.held.findIndex((event) => event.stream !== stream || event.seq > seq);
    const released = this.held.splice(0, firstKept === -1 ? this.held.length : firstKept);
    if (released.length === 0) return;

    this.acknowledged += released.length;
    this.heldCharacters -= sizeOf(released);
    this.trimFile(stream, sizeOf(released));
    if (this.held.length === 0) this.leavingOutTools = false;

    for (const waiter of this.waiting) {
      if (waiter.until <= this.acknowledged && this.waiting.delete(waiter)) waiter.resolve();
    }
  }

  /** Resolves when the hub has every event so far. */
  async drained(): Promise<void> {
    if (this.held.length === 0) return;
    await new Promise<void>((resolve) =>
      this.waiting.add({ until: this.acknowledged + this.held.length, resolve }),
    );
  }

  /** A stream that is never idle never drains, so its file is also rewritten once most of it is acknowledged. */
  private trimFile(stream: string, releasedCharacters: number): void {
    this.charactersToTrim += releasedCharacters;
    const isWorthIt = this.charactersToTrim > Math.max(this.heldCharacters, this.capacity / 16);
    if (this.held[0]?.stream === stream && !isWorthIt) return;

    this.charactersToTrim = 0;
    try {
      this.files.keepOnly(
        stream,
        this.held.filter((event) => event.stream === stream),
      );
    } catch (error) {
      this.log.warn({ err: error }, 'The spool could not be trimmed.');
    }
  }

  private leaveOutTools(): void {
    if (this.leavingOutTools) return;
    this.leavingOutTools = true;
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

/** An event too large for a frame would block all that follow it. */
function encode(event: WireEvent): string {
  const json = JSON.stringify(event);
  return json.length <= MAX_BATCH_CHARACTERS ? json : JSON.stringify({ ...event, data: { tooLarge: true } });
}
