import type { Agent, IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import type { TlsOptions, Trust } from '../../platform/supervisor-trust.js';
import { HalError, Refusal } from '../../protocol/errors.js';
import {
  CLOSE,
  type HeartbeatFrame,
  type Hello,
  HubFrame,
  MAX_FRAME_BYTES,
  parseFrame,
  type RequestFrame,
  type ResultFrame,
} from '../../protocol/wire.js';
import type { Masker } from '../secrets/index.js';
import { linkFailure, noLink } from './failures.js';
import type { Spool } from './spool.js';

export const HANDSHAKE_MS = 20_000;
const GOODBYE_MS = 2000;
const UNANSWERED_HEARTBEATS = 3;
const EVENTS_IN_FLIGHT = 2000;

export interface LinkOptions {
  url: string;
  token: string;
  trust: Trust;
  hello(): Hello;
  spool: Spool;
  masker: Masker;
  heartbeat(): HeartbeatFrame;
  answer(request: RequestFrame): Promise<ResultFrame>;
}

/** One WebSocket to the hub, from its handshake to its close. */
export class HubConnection {
  /** Resolves with why the connection ended. */
  readonly closed: Promise<HalError>;

  private readonly socket: WebSocket;
  private failure: HalError | undefined;
  private timer: NodeJS.Timeout;
  private welcomed = false;
  private unansweredHeartbeats = 0;
  private sentPosition = 0;

  constructor(
    private readonly options: LinkOptions,
    transport: TlsOptions & { agent: Agent | undefined },
    private readonly onWelcome: () => void,
    private readonly onProblem: (problem: string) => void,
  ) {
    const headers = { authorization: `Bearer ${options.token}` };
    this.socket = new WebSocket(options.url, { ...transport, headers, maxPayload: MAX_FRAME_BYTES });
    this.timer = setTimeout(() => this.drop(this.unreachable('it did not answer')), HANDSHAKE_MS);

    this.socket.on('open', () => this.sendText(JSON.stringify(options.hello())));
    this.socket.on('message', (data: Buffer) => this.receive(data.toString()));
    this.socket.on('error', (error) => this.drop(linkFailure(options.url, error)));
    this.socket.on(
      'unexpected-response',
      (_request, response) => void this.rejectionOf(response).then((error) => this.drop(error)),
    );
    options.spool.changes.on('appended', this.sendEvents);

    this.closed = new Promise((resolve) => {
      this.socket.on('close', () => {
        clearTimeout(this.timer);
        options.spool.changes.off('appended', this.sendEvents);
        resolve(this.failure ?? this.unreachable('the connection closed'));
      });
    });
  }

  close(): void {
    this.socket.close(CLOSE.goingAway);
    setTimeout(() => this.socket.terminate(), GOODBYE_MS).unref();
  }

  sendHeartbeat(): void {
    if (this.welcomed) this.send(this.options.heartbeat());
  }

  private receive(text: string): void {
    this.unansweredHeartbeats = 0;
    try {
      const frame = parseFrame(HubFrame, text);
      if (frame) this.handle(frame);
    } catch (error) {
      this.drop(HalError.from(error));
    }
  }

  private handle(frame: HubFrame): void {
    switch (frame.type) {
      case 'welcome':
        return this.begin(frame.heartbeatSec * 1000);
      case 'ack':
        this.options.spool.acknowledge(frame.stream, frame.seq);
        return this.sendEvents();
      case 'request':
        return void this.answer(frame);
      case 'error':
        return this.drop(HalError.fromBody(frame.error));
      case 'heartbeat':
        return frame.problems?.forEach(this.onProblem);
    }
  }

  private begin(heartbeatMs: number): void {
    this.welcomed = true;
    clearTimeout(this.timer);
    this.timer = setInterval(() => {
      if (++this.unansweredHeartbeats > UNANSWERED_HEARTBEATS) this.drop(this.unreachable('it went silent'));
      else this.sendHeartbeat();
    }, heartbeatMs);

    this.sendHeartbeat();
    this.sendEvents();
    this.onWelcome();
  }

  /** Sends the result only after the events that preceded it, so that the hub has stored their effects. */
  private async answer(request: RequestFrame): Promise<void> {
    const result = await this.options.answer(request);
    await this.options.spool.drained();
    this.send(result);
  }

  private readonly sendEvents = (): void => {
    const { spool } = this.options;
    while (this.welcomed && spool.unacknowledged(this.sentPosition) < EVENTS_IN_FLIGHT) {
      const { events, position } = spool.batchAfter(this.sentPosition);
      if (!events[0]) return;

      const items = events.map(({ json }) => json).join(',');
      this.sendText(`{"type":"events","stream":${JSON.stringify(events[0].stream)},"items":[${items}]}`);
      this.sentPosition = position;
    }
  };

  /** Events need no masking here: they were masked before they were spooled. */
  private send(frame: ResultFrame | HeartbeatFrame): void {
    this.sendText(JSON.stringify(this.options.masker.data(frame)));
  }

  private sendText(text: string): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(text);
  }

  private drop(failure: HalError): void {
    this.failure ??= failure;
    this.socket.terminate();
  }

  private async rejectionOf(response: IncomingMessage): Promise<HalError> {
    const reported = Refusal.safeParse(await json(response).catch(() => undefined)).data?.error;
    if (response.statusCode !== 401)
      return this.unreachable(
        `it answered with HTTP status ${response.statusCode}`,
        reported && `${reported.message} ${reported.hint}`,
      );

    const message = `The supervisor at ${this.options.url} refused the token. ${reported?.message ?? ''}`;
    return new HalError('unauthorized', message.trim(), reported?.hint);
  }

  private unreachable(why: string, advice?: string): HalError {
    return noLink(this.options.url, why, advice);
  }
}
