import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Input } from '../../protocol/commands/index.js';
import type { Download } from '../../protocol/http/downloads.js';
import { requireAccess } from '../access/index.js';
import type { Callers } from './callers.js';

export interface DownloadHandler {
  download: Download;
  /** Takes the parts of the path. */
  read(input: Input): Promise<string | Readable>;
}

export function addDownloads(app: FastifyInstance, callers: Callers, handlers: DownloadHandler[]): void {
  for (const handler of handlers) {
    const { path, contentType } = handler.download;
    app.get(path.replace(/\{(\w+)\}/g, ':$1'), async (request, reply) => {
      requireAccess(callers.actorOf(request), handler.download);
      const content = await handler.read({ ...Object(request.params) });
      return reply.type(contentType).send(content);
    });
  }
}
