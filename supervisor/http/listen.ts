import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer, Server as TlsServer } from 'node:https';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { portInUse } from '../../platform/ports.js';
import type { ServerConfig } from '../../protocol/config/supervisor.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';
import { refuseOnSocket } from './admission/refusals.js';

/** A whole fleet connects at once after a restart. A node that overflows the backlog waits for TCP's slow retries. */
const BACKLOG = 4096;
const HEADERS_SEC = 10;
const REQUEST_SEC = 60;
const OPTIONS = {
  headersTimeout: HEADERS_SEC * 1000,
  requestTimeout: REQUEST_SEC * 1000,
  connectionsCheckingInterval: 1000,
  // Longer than the minute for which load balancers keep a connection.
  keepAliveTimeout: 72_000,
};

export function createTransport({ tls }: ServerConfig, listener: RequestListener): Server {
  if (tls === null) return createServer(OPTIONS, listener);
  return createTlsServer(
    { ...OPTIONS, ...readCertificate(tls), handshakeTimeout: OPTIONS.headersTimeout },
    listener,
  );
}

/** Takes up a renewed certificate. */
export function reloadCertificate(server: Server, { tls }: ServerConfig): void {
  if (tls !== null && server instanceof TlsServer) server.setSecureContext(readCertificate(tls));
}

function readCertificate({ cert, key }: { cert: string; key: string }): { cert: Buffer; key: Buffer } {
  return { cert: readFileSync(cert), key: readFileSync(key) };
}

/** Answers a connection that did not produce a valid HTTP request. */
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
    await app.listen({ host, port, backlog: BACKLOG });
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
