import type { Socket } from 'node:net';
import { RateLimited, refuseOnSocket } from './refusals.js';

const MOST_CONNECTIONS = 500;

/** A TLS socket is not the same object as its TCP socket, but has the same addresses. */
function keyOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}

/**
 * The connections that have shown no token yet. When there are too many the oldest goes, and not the newest:
 * whoever has a token shows it at once, so nobody can keep them out by holding sockets open.
 */
export class UnauthenticatedConnections {
  private readonly sockets = new Map<string, Socket>();

  constructor(private readonly speaksTls: boolean) {}

  add(socket: Socket): void {
    const key = keyOf(socket);
    this.sockets.set(key, socket);
    socket.once('close', () => this.sockets.get(key) === socket && this.sockets.delete(key));
    if (this.sockets.size > MOST_CONNECTIONS) this.closeOldest();
  }

  release(socket: Socket): void {
    this.sockets.delete(keyOf(socket));
  }

  private closeOldest(): void {
    const [[key, socket] = []] = this.sockets;
    if (key === undefined || !socket) return;

    this.sockets.delete(key);
    const message = `More than ${MOST_CONNECTIONS} connections have shown no token, and this was the oldest.`;
    if (this.speaksTls || socket.bytesWritten > 0) socket.destroy();
    else
      refuseOnSocket(socket, new RateLimited(message, 0, 'Send the request as soon as you have connected.'));
  }
}
