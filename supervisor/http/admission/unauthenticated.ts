import type { Socket } from 'node:net';
import { RateLimited, refuseOnSocket } from './refusals.js';

const MOST_STRANGERS = 500;

/** A TLS socket is another object than the connection beneath it, but has the same ends. */
function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}

/**
 * The connections that have shown no token yet. When there are too many the oldest goes, and not the newest:
 * whoever has a token shows it at once, so nobody can keep them out by holding sockets open.
 */
export class UnauthenticatedConnections {
  private readonly sockets = new Map<string, Socket>();

  constructor(private readonly isEncrypted: boolean) {}

  add(socket: Socket): void {
    const ends = endsOf(socket);
    this.sockets.set(ends, socket);
    socket.once('close', () => this.sockets.get(ends) === socket && this.sockets.delete(ends));
    if (this.sockets.size > MOST_STRANGERS) this.closeOldest();
  }

  release(socket: Socket): void {
    this.sockets.delete(endsOf(socket));
  }

  private closeOldest(): void {
    const [[ends, socket] = []] = this.sockets;
    if (ends === undefined || !socket) return;

    this.sockets.delete(ends);
    const message = `More than ${MOST_STRANGERS} connections have shown no token, and this was the oldest.`;
    if (this.isEncrypted || socket.bytesWritten > 0) socket.destroy();
    else
      refuseOnSocket(socket, new RateLimited(message, 0, 'Send the request as soon as you have connected.'));
  }
}
