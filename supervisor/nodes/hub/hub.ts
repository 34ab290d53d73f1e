import { EventEmitter } from 'node:events';
import type { WebSocket } from 'ws';
import type { Logger } from '../../../platform/log.js';
import { HalError, isStorageFailure } from '../../../protocol/errors.js';
import type { RequestType } from '../../../protocol/requests.js';
import {
  CLOSE,
  type HeartbeatFrame,
  type Hello,
  type NodeFrame,
  PROTOCOL_VERSION,
} from '../../../protocol/wire.js';
import type { EventLog, NodeCredential, Store } from '../../core/index.js';
import { readFrames } from './frame-reader.js';
import { Intake, type Sender } from './intake.js';
import { NodeSocket } from './node-socket.js';
import type { Crowd } from './reconnect-storm.js';

/** The other end of a WebSocket. */
export interface Peer {
  address: string;
  isEncrypted: boolean;
  credential: NodeCredential;
}

interface HubChanges {
  /** Before the node can displace any other. A listener refuses it by throwing, and changes nothing. */
  introduced: [hello: Hello, peer: Peer];
  /** A listener may still refuse the node. */
  hello: [hello: Hello, peer: Peer];
  connected: [nodeId: string];
  heartbeat: [nodeId: string, frame: HeartbeatFrame];
  disconnected: [nodeId: string, saidGoodbye: boolean];
  gap: [node: Sender['node'], firstMissing: number, lastMissing: number];
}

/** The nodes' connections. It carries events in and requests out, and knows the meaning of neither. */
export class Hub {
  readonly changes = new EventEmitter<HubChanges>();

  /** What each answer to a heartbeat tells the nodes. */
  problems: string[] | undefined;
  private readonly intake: Intake;
  private readonly sockets = new Map<string, NodeSocket>();
  private stopped = false;

  constructor(
    store: Store,
    events: EventLog,
    private readonly heartbeatSec: number,
    private readonly log: Logger,
  ) {
    this.intake = new Intake(store, events, (...gap) => this.changes.emit('gap', ...gap), log);
  }

  get crowd(): Crowd {
    return this.intake.crowd;
  }

  /** Takes over a WebSocket whose token has been checked. */
  accept(socket: WebSocket, peer: Peer): void {
    readFrames(socket, this.log.child({ address: peer.address }), async (hello) => {
      this.changes.emit('introduced', hello, peer);
      await this.makeRoomFor(hello);
      if (this.stopped || socket.readyState !== socket.OPEN) return () => {};
      const node = this.welcome(socket, hello, peer);
      return (frame) => this.receive(node, frame);
    });
  }

  screenEvents(screen: Intake['screen']): void {
    this.intake.screen = screen;
  }

  /** The disk has room again. A node that was held back dials anew, and sends all that is unacknowledged. */
  resume(): void {
    this.problems = undefined;
    const mended = new HalError('storage_failed', 'The supervisor could not store events.', 'It can again.');
    for (const node of this.sockets.values()) if (this.intake.isHeldBack(node)) node.askToResend(mended);
  }

  isConnected(nodeId: string): boolean {
    return this.sockets.has(nodeId);
  }

  /** Whether the node has sent anything since this was last asked. */
  takeHeard(nodeId: string): boolean {
    const node = this.sockets.get(nodeId);
    const heard = node?.heard ?? false;
    if (node) node.heard = false;
    return heard;
  }

  disconnect(nodeId: string): void {
    this.sockets.get(nodeId)?.drop();
    this.sockets.delete(nodeId);
  }

  /** Disconnects a node once it has answered all that it was asked. */
  async dismiss(nodeId: string): Promise<void> {
    await this.sockets.get(nodeId)?.allAnswered();
    this.disconnect(nodeId);
  }

  async request<Args, Result>(
    nodeId: string,
    type: RequestType<Args, Result>,
    key: string,
    args: Args,
  ): Promise<Result> {
    const node = this.sockets.get(nodeId);
    if (!node) throw new HalError('node_offline', 'The node is not connected.');

    const { ok, value, error } = await node.request({ type: 'request', key, name: type.name, args });
    if (!ok && error) throw HalError.fromBody(error);

    const result = type.result.safeParse(value);
    if (ok && result.success) return result.data;
    throw new HalError('unknown_request', `Node ${node.node.name} gave no usable answer to ${type.name}.`);
  }

  stop(): void {
    this.stopped = true;
    this.intake.commit();
    for (const nodeId of this.sockets.keys()) this.disconnect(nodeId);
  }

  private async makeRoomFor({ nodeId, name }: Hello): Promise<void> {
    for (let first = this.sockets.get(nodeId); first; first = this.sockets.get(nodeId)) {
      if (await first.answersPing()) {
        const hint = 'If this machine is a copy of that one, delete the data folder of its agent.';
        throw new HalError(
          'node_conflict',
          `Node ${name} has the id of a node that is connected, ${first.node.name}.`,
          hint,
        );
      }
      if (this.sockets.get(nodeId) === first) this.disconnect(nodeId);
    }
  }

  private welcome(socket: WebSocket, hello: Hello, peer: Peer): NodeSocket {
    const { nodeId, name } = hello;

    const node = new NodeSocket({ id: nodeId, name }, socket);
    this.evenUnrecorded(node, () => this.changes.emit('hello', hello, peer));
    this.sockets.set(nodeId, node);
    this.crowd.noteConnection();
    socket.on('close', (code) => {
      if (this.sockets.get(nodeId) !== node) return;
      this.intake.commit();
      this.disconnect(nodeId);
      this.changes.emit('disconnected', nodeId, code === CLOSE.goingAway);
    });

    node.send({ type: 'welcome', protocol: PROTOCOL_VERSION, heartbeatSec: this.heartbeatSec });
    this.evenUnrecorded(node, () => this.changes.emit('connected', nodeId));
    return node;
  }

  /** A full disk must not keep a node away from the brakes. */
  private evenUnrecorded(node: NodeSocket, announce: () => void): void {
    try {
      announce();
    } catch (error) {
      if (!isStorageFailure(error)) throw error;
      this.intake.holdBack(node);
    }
  }

  private receive(node: NodeSocket, frame: NodeFrame): void {
    if (this.stopped) return;
    node.heard = true;
    switch (frame.type) {
      case 'events':
        return this.intake.accept(node, frame);
      case 'result':
        return node.settle(frame);
      case 'heartbeat':
        node.send({ type: 'heartbeat', problems: this.problems });
        return void this.changes.emit('heartbeat', node.node.id, frame);
      case 'hello':
        throw new HalError('bad_frame', 'A second hello came on one connection.');
    }
  }
}
