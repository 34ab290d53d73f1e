import type { Server } from 'node:http';
import { WebSocketServer } from 'ws';
import type { Logger } from '../../platform/log.js';
import { HalError } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { Tokens } from '../access/index.js';
import type { Hub } from '../hub/index.js';

/** Hands the hub each WebSocket that comes with a node's token. */
export function acceptNodes(server: Server, tokens: Tokens, hub: Hub, log: Logger): void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES, clientTracking: false });

  server.on('upgrade', (request, socket, head) => {
    const address = request.socket.remoteAddress ?? '';
    socket.on('error', () => socket.destroy());
    try {
      tokens.closeOnRevoke(tokens.admitNode(request.headers.authorization), socket);
      sockets.handleUpgrade(request, socket, head, (webSocket) => hub.accept(webSocket, address));
    } catch (thrown) {
      const error = HalError.from(thrown);
      log.warn({ address }, `A node's connection is refused: ${error.message}`);
      const body = JSON.stringify({ error: error.toBody() });
      const headers = `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
      socket.end(`HTTP/1.1 401 Unauthorized\r\n${headers}\r\n\r\n${body}`);
    }
  });
}
