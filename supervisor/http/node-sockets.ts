import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { HalError } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { RunServices } from '../runs/index.js';
import type { RequestGuard } from './admission/guard.js';
import { refuseOnSocket } from './admission/refusals.js';

/** Hands the hub each WebSocket that comes with a node's token. */
export function acceptNodes(
  server: Server,
  { guard, tokens, hub, log }: RunServices & { guard: RequestGuard },
): void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES, clientTracking: false });

  async function accept(
    request: IncomingMessage,
    socket: Duplex,
    head: Buffer,
    address: string,
  ): Promise<void> {
    guard.refusePlainText(request);
    const credential = await guard.admit(request, () => tokens.admitNode(request.headers.authorization));
    const peer = { address, credential, isEncrypted: guard.isEncrypted(request) };
    tokens.closeOnRevoke(credential.tokenId, socket);
    sockets.handleUpgrade(request, socket, head, (webSocket) => hub.accept(webSocket, peer));
  }

  server.on('upgrade', (request, socket, head) => {
    const address = guard.addressOf(request);
    socket.on('error', () => socket.destroy());
    accept(request, socket, head, address).catch((thrown: unknown) => {
      const error = HalError.from(thrown);
      if (error.code !== 'rate_limited')
        log.warn({ address }, `A node's connection is refused: ${error.message}`);
      refuseOnSocket(socket, error);
    });
  });
}
