import type { FastifyInstance } from 'fastify';
import { type Audit, type DownloadHandler, requireAccess } from '../core/index.js';
import type { Callers } from './callers.js';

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
