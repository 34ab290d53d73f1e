import { once } from 'node:events';
import { WebSocket, WebSocketServer } from 'ws';

type Frame = Record<string, unknown>;
type Sender = 'node' | 'hub';

/** Stands between an agent and its hub, so that a test can lose frames as a network does. */
export class WireProxy {
  /** The frames that were dropped. */
  lost: Frame[] = [];
  /** The frames that were passed on, in order. */
  readonly passed: { from: Sender; frame: Frame }[] = [];

  private loses: (frame: Frame) => boolean = () => false;

  private constructor(
    private readonly server: WebSocketServer,
    readonly url: string,
  ) {}

  static async start(hubUrl: string) {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    await once(server, 'listening');
    const proxy = new WireProxy(server, `ws://127.0.0.1:${Object(server.address()).port}`);
    server.on('connection', (agent, { headers }) => {
      agent.pause();
      const hub = new WebSocket(hubUrl, { headers: { authorization: headers.authorization } });
      hub.on('open', () => agent.resume());
      proxy.relay('node', agent, hub);
      proxy.relay('hub', hub, agent);
    });
    return proxy;
  }

  lose(matches: (frame: Frame) => boolean) {
    this.lost = [];
    this.loses = matches;
  }

  /** Passes everything again. A connection that has lost a frame is cut, as TCP never skips one. */
  mend() {
    this.loses = () => false;
    for (const agent of this.server.clients) agent.terminate();
  }

  close() {
    this.mend();
    this.server.close();
  }

  private relay(sender: Sender, from: WebSocket, to: WebSocket) {
    from.on('message', (data: Buffer) => {
      const frame = JSON.parse(data.toString());
      if (this.loses(frame)) this.lost.push(frame);
      else if (to.readyState === WebSocket.OPEN) {
        this.passed.push({ from: sender, frame });
        to.send(data.toString());
      }
    });
    from.on('error', () => to.terminate());
    from.on('close', () => to.terminate());
  }
}
