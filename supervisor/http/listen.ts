import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { portInUse } from '../../platform/ports.js';
import type { ServerConfig } from '../../protocol/config/supervisor.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';
import type { Settings } from '../core/index.js';
import { refuseOnSocket } from './admission/refusals.js';

/** A whole fleet dials at once after a restart. One that finds no place here waits for TCP's ever longer retries. */
const WAITING_CONNECTIONS = 4096;
const HEADERS_SEC = 10;
const REQUEST_SEC = 60;
const OPTIONS = {
  headersTimeout: HEADERS_SEC * 1000,
  requestTimeout: REQUEST_SEC * 1000,
  connectionsCheckingInterval: 1000,
  // Longer than the minute for which load balancers keep a connection.
  keepAliveTimeout: 72_000,
};

/** A reload takes up a renewed certificate. */
export function createTransport(settings: Settings, listener: RequestListener): Server {
  const { tls } = settings.config.server;
  if (tls === null) return createServer(OPTIONS, listener);

  const read = (): { cert: Buffer; key: Buffer } => ({
    cert: readFileSync(tls.cert),
    key: readFileSync(tls.key),
  });
  const server = createTlsServer(
    { ...OPTIONS, ...read(), handshakeTimeout: OPTIONS.headersTimeout },
    listener,
  );
  settings.changes.on('reloaded', () => server.setSecureContext(read()));
  return server;
}

/** Answers what never became a request. */
export function refuseClient(error: Error, socket: Socket): void {
  const refusals: Record<string, HalError> = {
    ERR_HTTP_REQUEST_TIMEOUT: new HalError(
      'too_slow',
      `A request has ${HEADERS_SEC} seconds for its headers, and ${REQUEST_SEC} in all.`,
    ),
    HPE_HEADER_OVERFLOW: new HalError(
      'too_large',
      'The headers are larger than 16 KiB.',
      'Put long values in the body.',
    ),
  };
  const notHttp = new HalError('bad_request', 'This is not HTTP.', 'Use https:// only with server.tls.');
  refuseOnSocket(socket, refusals[codeOf(error) ?? ''] ?? notHttp);
}

/** Listens, and gives the server's address. */
export async function listen(app: FastifyInstance, { host, port, tls }: ServerConfig): Promise<string> {
  try {
    await app.listen({ host, port, backlog: WAITING_CONNECTIONS });
    return `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`;
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE') throw portInUse(port, 'server.port');
    throw new HalError(
      'bad_config',
      `Cannot listen on ${host}:${port}: ${messageOf(error)}.`,
      'Correct server.host or server.port.',
    );
  }
}
