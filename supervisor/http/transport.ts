import { readFileSync } from 'node:fs';
import { type RequestListener, Server } from 'node:http';
import type { Socket } from 'node:net';
import {
  createServer as createTlsServer,
  type SecureContextOptions,
  type Server as TlsServer,
} from 'node:tls';
import type { ServerConfig } from '../../protocol/config/supervisor.js';
import type { OwnCertificate } from '../core/index.js';

export const HEADERS_SEC = 10;
export const REQUEST_SEC = 60;
const OPTIONS = {
  headersTimeout: HEADERS_SEC * 1000,
  requestTimeout: REQUEST_SEC * 1000,
  connectionsCheckingInterval: 1000,
  // Longer than the minute for which load balancers keep a connection.
  keepAliveTimeout: 72_000,
};

/** The first byte of a TLS handshake, and of no HTTP request. */
const TLS_HANDSHAKE = 0x16;

/** Speaks TLS and plain text on one port. Loopback and proxies use plain text, and anyone else is told why they cannot. */
export class DualServer extends Server {
  private readonly tls: TlsServer;

  constructor(certificate: SecureContextOptions, listener: RequestListener) {
    super(OPTIONS, listener);
    const httpListeners = this.listeners('connection');
    const serveHttp = (socket: Socket): void => httpListeners.forEach((serve) => serve.call(this, socket));
    this.tls = createTlsServer(
      { ...certificate, ALPNProtocols: ['http/1.1'], handshakeTimeout: OPTIONS.headersTimeout },
      serveHttp,
    ).on('tlsClientError', (_error, socket) => socket.destroy());

    this.removeAllListeners('connection').on('connection', (socket: Socket) =>
      peek(socket, (firstByte) => {
        if (firstByte === TLS_HANDSHAKE) return void this.tls.emit('connection', socket);
        serveHttp(socket);
        socket.resume();
      }),
    );
  }

  setCertificate(certificate: SecureContextOptions): void {
    this.tls.setSecureContext(certificate);
  }
}

/** Only a server that listens on loopback alone has no certificate. */
export function createTransport(
  { tls }: ServerConfig,
  own: OwnCertificate | undefined,
  listener: RequestListener,
): Server {
  const certificate = tls ? readCertificate(tls) : own && { cert: own.pem, key: own.pem };
  return certificate ? new DualServer(certificate, listener) : new Server(OPTIONS, listener);
}

/** Takes up a renewed certificate. */
export function reloadCertificate(server: Server, { tls }: ServerConfig): void {
  if (tls !== null && server instanceof DualServer) server.setCertificate(readCertificate(tls));
}

function readCertificate({ cert, key }: { cert: string; key: string }): SecureContextOptions {
  return { cert: readFileSync(cert), key: readFileSync(key) };
}

/** Leaves the socket paused, with all its bytes unread. One that stays silent is closed. */
function peek(socket: Socket, onFirstByte: (byte: number | undefined) => void): void {
  const close = (): void => void socket.destroy();
  socket.setTimeout(OPTIONS.headersTimeout).on('timeout', close).on('end', close).on('error', close);
  socket.once('data', (bytes: Buffer) => {
    socket.setTimeout(0).off('timeout', close).off('end', close);
    socket.pause().unshift(bytes);
    onFirstByte(bytes[0]);
  });
}
