import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import {
  type ClientHttp2Session,
  connect,
  createSecureServer,
  type Http2SecureServer,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import { LOOPBACK } from '../../platform/ports.js';
import { testPort } from './ports.js';
import type { KeyPair } from './certificates.js';

const PERMISSION_DENIED = 7;
const UNAUTHENTICATED = 16;

export interface GatewayRules {
  identity: KeyPair;
  /** Demands a client certificate from this authority. */
  clientAuthority?: string;
  /** Demands this bearer key. */
  apiKey?: string;
  /** The gRPC methods that nobody may call. */
  forbidden?: RegExp;
}

/** A TLS proxy that guards a Temporal server, much as Temporal Cloud's front does. */
export class TemporalGateway {
  private readonly server: Http2SecureServer;
  private readonly upstream: ClientHttp2Session;
  private readonly sockets = new Set<Socket>();

  private constructor(
    readonly address: string,
    target: string,
    readonly rules: GatewayRules,
  ) {
    const { identity, clientAuthority } = rules;
    this.upstream = connect(`http://${target}`).on('error', () => {});
    this.server = createSecureServer({
      cert: readFileSync(identity.cert),
      key: readFileSync(identity.key),
      ...(clientAuthority && { ca: readFileSync(clientAuthority), requestCert: true }),
    })
      .on('connection', (socket: Socket) => this.sockets.add(socket))
      .on('stream', (call, headers) => this.serve(call, headers));
  }

  static async start(target: string, rules: GatewayRules) {
    const port = await testPort();
    const gateway = new TemporalGateway(`${LOOPBACK}:${port}`, target, rules);
    await once(gateway.server.listen(port, LOOPBACK), 'listening');
    return gateway;
  }

  close() {
    this.server.close();
    this.upstream.destroy();
    for (const socket of this.sockets) socket.destroy();
  }

  private serve(call: ServerHttp2Stream, headers: IncomingHttpHeaders) {
    const { apiKey, forbidden } = this.rules;
    call.on('error', () => {});

    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      // It quotes the key, as a careless server might.
      refuse(call, UNAUTHENTICATED, `Not accepted: ${headers.authorization}`);
    } else if (forbidden?.test(headers[':path'] ?? '')) refuse(call, PERMISSION_DENIED, 'Not allowed');
    else this.forward(call, headers);
  }

  private forward(call: ServerHttp2Stream, headers: IncomingHttpHeaders) {
    const onward = this.upstream.request({ ...headers, ':scheme': 'http' });
    let trailers: IncomingHttpHeaders = {};

    onward.on('error', () => call.destroy());
    onward.on('trailers', (received: IncomingHttpHeaders) => (trailers = received));
    onward.on('response', (response) => {
      if (call.destroyed) return;
      // A call that fails has its status in the headers, and nothing after them.
      if ('grpc-status' in response) return call.respond(response, { endStream: true });
      call.respond(response, { waitForTrailers: true });
      onward.pipe(call);
    });
    call.on('wantTrailers', () => call.sendTrailers(trailers));
    call.on('close', () => onward.destroy());
    call.pipe(onward);
  }
}

function refuse(call: ServerHttp2Stream, status: number, message: string) {
  const grpc = { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': message };
  call.resume().respond({ ':status': 200, ...grpc }, { endStream: true });
}
