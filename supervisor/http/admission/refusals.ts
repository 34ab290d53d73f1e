import { STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { HalError } from '../../../protocol/errors.js';
import { plural } from '../../../protocol/text.js';

export class RateLimited extends HalError {
  readonly retryAfterSec: number;

  constructor(message: string, waitMs: number, advice: string) {
    const seconds = Math.max(1, Math.ceil(waitMs / 1000));
    super('rate_limited', message, `Try again in ${plural(seconds, 'second')}. ${advice}`);
    this.retryAfterSec = seconds;
  }
}

/** Writes the usual error response to a socket that has no Fastify request, and closes it. */
export function refuseOnSocket(socket: Duplex, error: HalError): void {
  if (!socket.writable) return void socket.destroy();

  const body = JSON.stringify({ error: error.toBody() });
  const head = [
    `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`,
    'Content-Type: application/json',
    `Content-Length: ${Buffer.byteLength(body)}`,
    ...(error instanceof RateLimited ? [`Retry-After: ${error.retryAfterSec}`] : []),
    'Connection: close',
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => socket.destroy());
}
