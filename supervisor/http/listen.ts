import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { portInUse } from '../../platform/ports.js';
import type { ServerConfig } from '../../protocol/config/supervisor.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';
import { refuseOnSocket } from './admission/refusals.js';
import { DualServer, HEADERS_SEC, REQUEST_SEC } from './transport.js';

/** A whole fleet connects at once after a restart. A node that overflows the backlog waits for TCP's slow retries. */
const BACKLOG = 4096;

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
  const notHttp = new HalError(
    'bad_request',
    'This is not HTTP.',
    'Use http://: on loopback alone, and with no server.tls, there is no TLS.',
  );
  refuseOnSocket(socket, refusals[codeOf(error) ?? ''] ?? notHttp);
}

/** Listens, and gives the server's address. */
export async function listen(app: FastifyInstance, { host, port }: ServerConfig): Promise<string> {
  try {
    await app.listen({ host, port, backlog: BACKLOG });
    return `${app.server instanceof DualServer ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`;
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE') throw portInUse(port, 'server.port');
    throw new HalError(
      'bad_config',
      `Cannot listen on ${host}:${port}: ${messageOf(error)}.`,
      'Correct server.host or server.port.',
    );
  }
}
