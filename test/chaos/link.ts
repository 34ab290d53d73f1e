import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

type Pair = { node: Socket; hub: Socket };

/** A node's way to the hub, over loopback, with the faults of a network. */
export class Link {
  url = '';

  private readonly pairs = new Set<Pair>();
  private readonly server = createServer({ allowHalfOpen: true }, (node) => this.accept(node));
  private state: 'up' | 'cut' | 'stalled' = 'up';

  private constructor(private readonly hubPort: number) {}

  static async start(hubPort: number) {
    const link = new Link(hubPort);
    await once(link.server.listen(0, '127.0.0.1'), 'listening');
    link.url = `ws://127.0.0.1:${Object(link.server.address()).port}`;
    return link;
  }

  /** Resets its connections, and each new one. */
  cut() {
    this.state = 'cut';
    for (const pair of this.pairs) this.drop(pair);
  }

  /** Holds every byte, and tells neither end. */
  stall() {
    this.state = 'stalled';
    for (const pair of this.pairs) this.hold(pair);
  }

  /** One end reads a close. The other is told nothing, and what it sends is lost. */
  halfClose(told: keyof Pair) {
    for (const pair of this.pairs) {
      this.pairs.delete(pair);
      this.hold(pair);
      pair[told].end();
      for (const socket of [pair.node, pair.hub]) socket.on('end', () => socket.destroy()).resume();
    }
  }

  mend() {
    if (this.state === 'stalled') for (const pair of this.pairs) this.relay(pair);
    this.state = 'up';
  }

  close() {
    this.cut();
    this.server.close();
  }

  private accept(node: Socket) {
    const pair = { node, hub: connect({ host: '127.0.0.1', port: this.hubPort, allowHalfOpen: true }) };
    this.pairs.add(pair);
    for (const socket of [pair.node, pair.hub]) {
      socket.unref().on('error', () => socket.destroy());
      socket.on('close', () => this.pairs.has(pair) && this.drop(pair));
    }
    if (this.state === 'cut') this.drop(pair);
    if (this.state === 'up') this.relay(pair);
  }

  private relay({ node, hub }: Pair) {
    node.pipe(hub).pipe(node);
  }

  private hold({ node, hub }: Pair) {
    node.unpipe(hub);
    hub.unpipe(node);
  }

  private drop(pair: Pair) {
    this.pairs.delete(pair);
    pair.node.destroy();
    pair.hub.destroy();
  }
}
