import type { WebSocket } from 'ws';
import { HalError, isStorageFailure } from '../../../protocol/errors.js';
import { type RequestType, upgradeAgent } from '../../../protocol/requests/index.js';
import { CLOSE, type Hello, type NodeFrame, PROTOCOL_VERSION } from '../../../protocol/wire.js';
import { type CoreServices, type NodeCredential, TEMPORAL_DESTINATIONS } from '../../core/index.js';
import { heartbeatReceived, nodeAccepted, nodeConnected, nodeDisconnected, objectToNode } from '../hooks.js';
import { readFrames } from './frame-reader.js';
import { Intake } from './intake.js';
import { NodeSocket } from './node-socket.js';
import { ReconnectStorm } from './reconnect-storm.js';

/** The other end of a WebSocket. */
export interface Peer {
  address: string;
  isEncrypted: boolean;
  credential: NodeCredential;
}

/** The nodes' connections. It carries events in and requests out, and knows the meaning of neither. */
export class Hub {
  private readonly storm: ReconnectStorm;
  private readonly intake: Intake;
  private readonly sockets = new Map<string, NodeSocket>();
  private stopped = false;

  constructor(private readonly deps: CoreServices & { heartbeatSec: number }) {
    // Workflow tasks would starve the loop that accepts connections.
    this.storm = new ReconnectStorm((isActive) =>
      isActive ? deps.outbox.hold(TEMPORAL_DESTINATIONS) : deps.outbox.release(TEMPORAL_DESTINATIONS),
    );
    this.intake = new Intake(deps, this.storm);
  }

  /** Takes over a WebSocket whose token has been checked. */
  accept(socket: WebSocket, peer: Peer): void {
    readFrames(socket, this.deps.log.child({ address: peer.address }), async (hello) => {
      this.requireAcceptable(hello, peer);
      await this.dropStaleSocket(hello);
      // Another may have come while this one waited for a ping.
      this.requireAcceptable(hello, peer);
      if (this.stopped || socket.readyState !== socket.OPEN) return () => {};
      const node = this.welcome(socket, hello, peer);
      return (frame) => this.receive(node, frame);
    });
  }

  /** The disk has room again. A node that was held back dials anew, and sends all that is unacknowledged. */
  resume(): void {
    const recovered = new HalError(
      'storage_failed',
      'The supervisor could not store events.',
      'It can again.',
    );
    for (const node of this.sockets.values()) if (this.intake.isHeldBack(node)) node.askToResend(recovered);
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
    // Reported as offline, so that callers retry when the node reconnects with a new agent.
    if (node.isOutdated && !type.brake && type.name !== upgradeAgent.name)
      throw new HalError(
        'node_offline',
        `The agent of node ${node.node.name} is too old for this.`,
        'Run `halctl node upgrade`.',
      );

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

  private requireAcceptable(hello: Hello, peer: Peer): void {
    const objection = this.deps.hooks.call(objectToNode, hello, peer).find(Boolean);
    if (objection) throw objection;
  }

  private async dropStaleSocket({ nodeId, name }: Hello): Promise<void> {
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

    const node = new NodeSocket({ id: nodeId, name }, socket, hello.protocol < PROTOCOL_VERSION);
    this.ignoreFullDisk(node, () => this.deps.hooks.call(nodeAccepted, hello, peer));
    this.sockets.set(nodeId, node);
    this.storm.noteConnection();
    socket.on('close', (code) => {
      if (this.sockets.get(nodeId) !== node) return;
      this.intake.commit();
      this.disconnect(nodeId);
      this.deps.hooks.call(nodeDisconnected, nodeId, code === CLOSE.goingAway);
    });

    node.send({ type: 'welcome', protocol: PROTOCOL_VERSION, heartbeatSec: this.deps.heartbeatSec });
    this.ignoreFullDisk(node, () => this.deps.hooks.call(nodeConnected, nodeId));
    return node;
  }

  /** The node stays connected on a full disk, so that brakes still reach it. Its events are held back. */
  private ignoreFullDisk(node: NodeSocket, callHook: () => void): void {
    try {
      callHook();
    } catch (error) {
      if (!isStorageFailure(error)) throw error;
      this.intake.holdBack(node);
    }
  }

  private receive(node: NodeSocket, frame: NodeFrame): void {
    if (this.stopped) return;
    node.heard = true;
    const { unrecorded } = this.deps.alerts;
    switch (frame.type) {
      case 'events':
        return this.intake.accept(node, frame);
      case 'result':
        return node.settle(frame);
      case 'heartbeat':
        node.send({ type: 'heartbeat', problems: unrecorded && [unrecorded.message] });
        return void this.deps.hooks.call(heartbeatReceived, node.node.id, frame);
      case 'hello':
        throw new HalError('bad_frame', 'A second hello came on one connection.');
    }
  }
}
