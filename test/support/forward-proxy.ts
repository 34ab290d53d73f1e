import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';

/** Only the proxy knows this name, which it takes for 127.0.0.1. */
export const PROXIED_HOST = 'behind-the-proxy.test';

export const behindProxy = (address: string) => address.replaceAll('127.0.0.1', PROXIED_HOST);

async function relay(reply: IncomingMessage, outgoing: ServerResponse) {
  const { 'content-length': _length, ...headers } = reply.headers;
  outgoing.writeHead(reply.statusCode, headers);
  if (headers['content-type']?.includes('json')) outgoing.end(behindProxy(await text(reply).catch(() => '')));
  else reply.pipe(outgoing);
}

/** An HTTP proxy that wants a login, and refuses every other host. Addresses in JSON replies get its name too. */
export async function startForwardProxy() {
  const authorization = `Basic ${btoa('kim:p@ss')}`;
  /** Such as "CONNECT 8420" and "GET 8420". */
  const served: string[] = [];
  const refused: string[] = [];
  const sockets = new Set<Socket>();

  function admit({ method, url, headers }) {
    const target = new URL(method === 'CONNECT' ? `http://${url}` : url);
    if (target.hostname !== PROXIED_HOST || headers['proxy-authorization'] !== authorization)
      return void refused.push(`${method} ${url}`);
    served.push(`${method} ${target.port}`);
    return { host: '127.0.0.1', port: Number(target.port), path: target.pathname + target.search };
  }

  function join(client: Socket, { host, port }, greeting = '') {
    const upstream = connect(port, host).on('error', () => client.destroy());
    upstream.write(greeting);
    client
      .on('close', () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  }

  const server = createServer((incoming, outgoing) => {
    const target = admit(incoming);
    if (!target) return void outgoing.writeHead(403).end();
    const { method, headers } = incoming;
    const upstream = request(
      { ...target, method, headers, agent: false },
      (reply) => void relay(reply, outgoing),
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  server.on('connect', (incoming, client: Socket) => {
    const target = admit(incoming);
    if (!target) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    join(client, target);
  });
  server.on('upgrade', (incoming, client: Socket) => {
    const target = admit(incoming);
    if (!target) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const headers = Object.entries(incoming.headers).map((pair) => pair.join(': '));
    join(client, target, [`GET ${target.path} HTTP/1.1`, ...headers, '', ''].join('\r\n'));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));

  const url = `http://kim:p%40ss@127.0.0.1:${server.address().port}`;
  return {
    env: { http_proxy: url, HTTPS_PROXY: url },
    served,
    refused,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
