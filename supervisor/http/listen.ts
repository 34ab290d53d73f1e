import type { FastifyInstance } from 'fastify';
import { portInUse } from '../../platform/ports.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';

/** Listens, and gives the server's address. */
export async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    await app.listen({ host, port });
    return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE') throw portInUse(port, 'server.port');
    throw new HalError(
      'bad_config',
      `Cannot listen on ${host}:${port}: ${messageOf(error)}.`,
      'Correct server.host or server.port.',
    );
  }
}
