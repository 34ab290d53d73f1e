// The way out for a run whose `sandbox.network` is a list: an HTTP proxy that knows the domains, and forwarded local ports.
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, type Server, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { LOOPBACK } from '../../platform/ports.js';
import { proxyAgentFor } from '../../platform/proxy/agents.js';
import { proxyFor } from '../../platform/proxy/rules.js';
import { localPortOf } from '../../protocol/config/sandbox.js';
import { messageOf } from '../../protocol/errors.js';
import { isListedDomain } from '../../protocol/sandbox-domains.js';
import type { SandboxRefusal } from '../../protocol/sandbox.js';
import type { SandboxBackend } from './backend.js';
import { explainRefusal } from './rules.js';
import type { Sandbox } from './sandbox.js';

/** Opens a run's ways out, and gives their servers. `agentPort` serves Hal's tools. */
export async function connectNetwork(
  sandbox: Sandbox,
  backend: SandboxBackend,
  agentPort: number,
): Promise<Server[]> {
  const {
    settings: { network },
    namespaces,
    proxyPort,
  } = sandbox.record;
  if (network === 'open') return [];
  // With no namespace, loopback is the machine's own.
  const forwarded = namespaces.network
    ? [agentPort, ...network.flatMap((entry) => localPortOf(entry) ?? [])]
    : [];
  const handlers = new Map([
    ...forwarded.map((port) => [port, forwardTo(port)] as const),
    [proxyPort, domainProxy(network, (refusal) => sandbox.refused(refusal))],
  ]);
  const servers: Server[] = [];
  for (const [port, handler] of handlers) {
    const server = await backend.listen(namespaces, port);
    if (server) servers.push(server.on('connection', handler).unref());
  }
  return servers;
}

function splice(one: Duplex, other: Duplex): void {
  pipeline(one, other, one, () => [one, other].forEach((socket) => socket.destroy()));
}

function forwardTo(port: number): (socket: Socket) => void {
  return (socket) => splice(socket, connect(port, LOOPBACK));
}

/** Gives the handler of the proxy's connections. What it lets pass obeys the node's own proxy variables. */
function domainProxy(
  domains: string[],
  onRefused: (refusal: SandboxRefusal) => void,
): (socket: Socket) => void {
  /** The words with which the target is refused, if it is. */
  function objectionTo(url: string): string | undefined {
    const hostname = URL.canParse(url) ? new URL(url).hostname : url;
    if (URL.canParse(url) && isListedDomain(domains, hostname)) return undefined;
    const refusal = { subject: `reach ${hostname}`, setting: 'sandbox.network' };
    onRefused(refusal);
    return explainRefusal(refusal);
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', method, headers } = incoming;
    const objection = objectionTo(url);
    if (objection) return void response.writeHead(403).end(`${objection}\n`);
    const outgoing = request(url, { method, headers, agent: await proxyAgentFor(url) }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    outgoing.on('error', (error) =>
      response.headersSent ? response.destroy() : response.writeHead(502).end(messageOf(error)),
    );
    incoming.pipe(outgoing);
  }

  function tunnel({ url: target = '' }: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on('error', () => client.destroy());
    const url = `https://${target}`;
    const objection = objectionTo(url);
    if (objection) return void client.end(`HTTP/1.1 403 ${objection}\r\n\r\n${objection}\n`);

    const [{ hostname, port }, proxy] = [new URL(url), proxyFor(url)];
    const server = proxy
      ? connect(Number(proxy.port || 80), proxy.hostname)
      : connect(Number(port || 443), hostname);
    server.on('error', () => client.destroy());
    server.once('connect', () => {
      // The next proxy's answer is the client's.
      if (proxy)
        server.write(
          `CONNECT ${hostname}:${port || 443} HTTP/1.1\r\nHost: ${hostname}\r\n${loginTo(proxy)}\r\n`,
        );
      else client.write('HTTP/1.1 200 OK\r\n\r\n');
      server.write(head);
      splice(client, server);
    });
  }

  const server = createServer(
    (incoming, response) => void forward(incoming, response).catch(() => response.destroy()),
  );
  server.on('connect', tunnel);
  return (socket) => void server.emit('connection', socket);
}

function loginTo({ username, password }: URL): string {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return username ? `Proxy-Authorization: Basic ${login}\r\n` : '';
}
