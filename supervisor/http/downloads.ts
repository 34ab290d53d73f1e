import type { FastifyInstance } from 'fastify';
import { type DownloadHandler, requireAccess } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import type { Callers } from './callers.js';

export function addDownloads(
  app: FastifyInstance,
  callers: Callers,
  deps: RunServices & { downloads: DownloadHandler[] },
): void {
  for (const handler of deps.downloads) {
    const { name, path, contentType, audited } = handler.download;
    app.get(path.replace(/\{(\w+)\}/g, ':$1'), async (request, reply) => {
      const [actor, input] = [callers.actorOf(request), { ...Object(request.params) }];
      requireAccess(actor, handler.download);
      const content = await handler.read(input);
      if (audited) deps.audit.record(actor, name, input);
      callers.closeWithAccess(request, reply.raw);
      return reply.type(contentType).send(content);
    });
  }
}
