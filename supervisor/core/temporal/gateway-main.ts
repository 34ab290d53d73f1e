// Runs the embedded Temporal server, whose many ports have no authentication, in a network namespace that the two share.
// The supervisor hands over two sockets that listen outside it. What comes through them needs the password, unless it only reads.
import { spawn } from 'node:child_process';
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, Server } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';

const LOOPBACK = '127.0.0.1';
/** The UI reads a workflow's current details with a query. */
const QUERY = /^\/api\/v1\/namespaces\/[^/]+\/workflows\/[^/]+\/query\/\w+$/;
const HOW =
  "The embedded Temporal needs the password in temporal/password, in the supervisor's data folder.\n";

const [port, uiPort, command = '', ...args] = process.argv.slice(2);
const { HAL_TEMPORAL_PASSWORD: password = '', ...env } = process.env;

function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function hasPassword(header: string = ''): boolean {
  const login = Buffer.from(header.replace(/^Basic /i, ''), 'base64').toString();
  return timingSafeEqual(digestOf(login.slice(login.indexOf(':') + 1)), digestOf(password));
}

/** gRPC clients take this port for an HTTP proxy. */
function tunnel({ headers }: IncomingMessage, client: Duplex, head: Buffer): void {
  client.on('error', () => client.destroy());
  if (!hasPassword(headers['proxy-authorization']))
    return void client.end(
      `HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic\r\n\r\n${HOW}`,
    );
  const server = connect({ port: Number(port), host: LOOPBACK, noDelay: true }, () => {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    server.write(head);
    pipeline(client, server, client, () => [client, server].forEach((socket) => socket.destroy()));
  }).on('error', () => client.destroy());
}

function serveUi(incoming: IncomingMessage, response: ServerResponse): void {
  const {
    method = '',
    url: path = '',
    headers: { authorization, ...headers },
  } = incoming;
  const onlyReads = ['GET', 'HEAD'].includes(method) || QUERY.test(path.replace(/\?.*/, ''));
  if (!onlyReads && !hasPassword(authorization))
    return void response.writeHead(401, { 'www-authenticate': 'Basic realm="Temporal"' }).end(HOW);
  const outgoing = request({ host: LOOPBACK, port: uiPort, method, path, headers }, (answer) =>
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
  );
  incoming.pipe(outgoing.on('error', () => response.destroy()));
}

const servers = [
  createServer((_incoming, response) => response.writeHead(407).end(HOW)).on('connect', tunnel),
  createServer(serveUi),
];
process.on('message', (index, listener) => {
  if (listener instanceof Server) servers[Number(index)]?.listen(listener);
});
process.send?.('ready');

// The supervisor signals Temporal itself, and this ends with it.
process.on('SIGTERM', () => {});
const [status] = await once(spawn(command, args, { env, stdio: 'inherit' }), 'exit');
process.exit(status ?? 1);
