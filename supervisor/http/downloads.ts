import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Input } from '../../protocol/commands/index.js';
import type { Download } from '../../protocol/http/downloads.js';
import { requireAccess } from '../access/index.js';
import type { Audit } from '../commands/index.js';
import type { Callers } from './callers.js';

export interface DownloadHandler {
  download: Download;
  /** Takes the parts of the path. */
  read(input: Input): Promise<string | Readable>;
}

export function addDownloads(
  app: FastifyInstance,
  callers: Callers,
  audit: Audit,
  handlers: DownloadHandler[],
): void {
  for (const handler of handlers) {
    const { name, path, contentType, audited } = handler.download;
    app.get(path.replace(/\{(\w+)\}/g, ':$1'), async (request, reply) => {
      const [actor, input] = [callers.actorOf(request), { ...Object(request.params) }];
      requireAccess(actor, handler.download);
      const content = await handler.read(input);
      if (audited) audit.record(actor, name, input);
      callers.closeWithAccess(request, reply.raw);
      return reply.type(contentType).send(content);
    });
  }
}
