import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { WebSocket } from 'ws';
import { VERSION } from '../../platform/version.js';
import { HalError } from '../../protocol/errors.js';
import {
  HubFrame,
  type NodeFrame,
  parseFrame,
  PROTOCOL_VERSION,
  type RequestFrame,
  type WireEvent,
} from '../../protocol/wire.js';

export interface HubAddress {
  url: string;
  token: string;
}

export type UnsentEvent = Omit<WireEvent, 'seq' | 'at'> & { at?: string };

interface NodeChanges {
  welcome: [];
  /** All events up to `seq` are stored. */
  ack: [seq: number];
  request: [frame: RequestFrame];
  closed: [why: Error];
}

/** Speaks the wire protocol as an agent does, with no harness behind it. It has one project. */
export class SimulatedNode {
  readonly changes = new EventEmitter<NodeChanges>();
  readonly project: string;
  sent = 0;
  sentBytes = 0;
  acknowledged = 0;

  private readonly id = randomUUID();
  private readonly stream = randomUUID();
  private socket: WebSocket | undefined;
  private heartbeats: NodeJS.Timeout | undefined;
  private failure: Error | undefined;

  constructor(readonly name: string) {
    this.project = `${name}-app`;
  }

  /** Resolves when the hub has welcomed the node. */
  async connect({ url, token }: HubAddress): Promise<void> {
    this.failure = undefined;
    this.socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } })
      .on('open', () => this.sayHello())
      .on('message', (data: Buffer) => this.receive(parseFrame(HubFrame, data.toString())))
      .on('error', (error) => (this.failure ??= error))
      .on('close', () => {
        clearInterval(this.heartbeats);
        this.changes.emit('closed', this.failure ?? new Error(`The connection of ${this.name} closed.`));
      });
    const settled = new AbortController();
    const { signal } = settled;
    const refused = once(this.changes, 'closed', { signal }).then(([why]) => Promise.reject(why));
    await Promise.race([once(this.changes, 'welcome', { signal }), refused]).finally(() => settled.abort());
  }

  /** Rejects, with the reason, when the connection next closes. */
  async lost(): Promise<never> {
    return new Promise((_resolve, reject) => this.changes.once('closed', reject));
  }

  /** Sends events in one frame, and gives the number of the last. */
  emit(...events: UnsentEvent[]): number {
    this.sendEvents(events.map((event) => this.number(event)));
    return this.sent;
  }

  number(event: UnsentEvent): WireEvent {
    return { seq: ++this.sent, at: new Date().toISOString(), ...event };
  }

  sendEvents(items: WireEvent[]): void {
    this.send({ type: 'events', stream: this.stream, items });
  }

  answer({ key }: RequestFrame, value: unknown): void {
    this.send({ type: 'result', key, ok: true, value });
  }

  disconnect(): void {
    this.socket?.terminate();
  }

  private sayHello(): void {
    this.send({
      type: 'hello',
      protocol: PROTOCOL_VERSION,
      nodeId: this.id,
      name: this.name,
      hostname: this.name,
      version: VERSION,
      projects: [{ name: this.project, directory: `/srv/${this.project}` }],
      capabilities: [],
    });
  }

  private receive(frame: HubFrame | undefined): void {
    if (frame?.type === 'ack') {
      this.acknowledged = frame.seq;
      this.changes.emit('ack', frame.seq);
    } else if (frame?.type === 'welcome') {
      this.heartbeats = setInterval(() => this.send({ type: 'heartbeat' }), frame.heartbeatSec * 1000);
      this.changes.emit('welcome');
    } else if (frame?.type === 'request') {
      this.changes.emit('request', frame);
    } else if (frame?.type === 'error') {
      this.failure = HalError.fromBody(frame.error);
    }
  }

  private send(frame: NodeFrame): void {
    const text = JSON.stringify(frame);
    this.sentBytes += Buffer.byteLength(text);
    this.socket?.send(text);
  }
}
