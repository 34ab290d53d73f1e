import { once } from 'node:events';
import { WebSocket } from 'ws';
import { until } from './until.js';

/** A node that speaks only what the wire's documentation promises. */
export class FakeNode {
  readonly frames: Record<string, unknown>[] = [];
  readonly closed: Promise<number>;

  private constructor(readonly socket: WebSocket) {
    socket.on('message', (data: Buffer) => this.frames.push(JSON.parse(data.toString())));
    this.closed = new Promise((resolve) => socket.on('close', resolve));
  }

  static async connect({ url, token }: { url: string; token: string }) {
    const node = new FakeNode(new WebSocket(url, { headers: { authorization: `Bearer ${token}` } }));
    await once(node.socket, 'open');
    return node;
  }

  hello(nodeId: string, name = nodeId, projects = ['simulated'], capabilities: string[] = []) {
    const directories = projects.map((project) => ({ name: project, directory: `/srv/${project}` }));
    this.send({
      type: 'hello',
      protocol: 2,
      nodeId,
      name,
      hostname: name,
      version: '9.0.0',
      projects: directories,
      capabilities,
    });
    return this;
  }

  send(frame: object) {
    this.socket.send(JSON.stringify(frame));
  }

  receives(type: string, matches: (frame: Record<string, unknown>) => boolean = () => true) {
    return until(`a ${type} frame`, () => this.frames.find((frame) => frame.type === type && matches(frame)));
  }
}
