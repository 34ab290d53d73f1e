import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { HalError } from '../../../protocol/errors.js';
import {
  CLOSE,
  type HubFrame,
  MAX_FRAME_BYTES,
  type RequestFrame,
  type ResultFrame,
} from '../../../protocol/wire.js';
import type { Sender } from './intake.js';

const PING_TIMEOUT_MS = 3000;

export function sendFrame(socket: WebSocket, frame: HubFrame): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
}

/** Tells the peer why, and closes. */
export function refuse(socket: WebSocket, error: HalError, code: number = CLOSE.refused): void {
  sendFrame(socket, { type: 'error', error: error.toBody() });
  socket.close(code, error.code);
}

interface PendingRequest {
  result: Promise<ResultFrame>;
  settle(result: ResultFrame): void;
}

/** The connection of a node that has been welcomed. */
export class NodeSocket implements Sender {
  /** Set by every frame. Whoever watches the heartbeats clears it. */
  heard = true;

  private readonly pending = new Map<string, PendingRequest>();

  constructor(
    readonly node: { id: string; name: string },
    private readonly socket: WebSocket,
    readonly isOutdated: boolean,
  ) {}

  send(frame: HubFrame): void {
    sendFrame(this.socket, frame);
  }

  acknowledge(stream: string, seq: number): void {
    this.send({ type: 'ack', stream, seq });
  }

  askToResend(error: HalError): void {
    refuse(this.socket, error, CLOSE.tryLater);
  }

  /** A request whose key is already under way waits for the same result. */
  async request(frame: RequestFrame): Promise<ResultFrame> {
    const underWay = this.pending.get(frame.key);
    if (underWay) return underWay.result;

    const text = JSON.stringify(frame);
    if (Buffer.byteLength(text) > MAX_FRAME_BYTES) {
      throw new HalError('too_large', `The request ${frame.name} does not fit a frame of 1 MiB.`);
    }
    let settle: PendingRequest['settle'] = () => {};
    const result = new Promise<ResultFrame>((resolve) => (settle = resolve));
    this.pending.set(frame.key, { result, settle });
    this.socket.send(text);
    return result;
  }

  settle(result: ResultFrame): void {
    this.pending.get(result.key)?.settle(result);
    this.pending.delete(result.key);
  }

  /** Also waits for the requests that an answer sets off. */
  async allAnswered(): Promise<void> {
    do {
      await Promise.all([...this.pending.values()].map(({ result }) => result));
      await nextTurn();
    } while (this.pending.size > 0);
  }

  async answersPing(): Promise<boolean> {
    this.socket.ping();
    return once(this.socket, 'pong', { signal: AbortSignal.timeout(PING_TIMEOUT_MS) }).then(
      () => true,
      () => false,
    );
  }

  /** Cuts the connection, and fails the requests that wait on it. */
  drop(): void {
    this.socket.terminate();
    const error = new HalError('node_offline', `The connection to node ${this.node.name} was lost.`).toBody();
    for (const key of this.pending.keys()) this.settle({ type: 'result', key, ok: false, error });
  }
}
