import Fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import { ConfigDocument } from '../../platform/config/document.js';
import type { Logger } from '../../platform/log.js';
import { API_PREFIX } from '../../protocol/commands/index.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { Tokens } from '../access/index.js';
import type { Dispatcher } from '../commands/index.js';
import type { Hub } from '../hub/index.js';
import { Callers } from './callers.js';
import { addCommandRoutes } from './command-routes.js';
import { addDashboard } from './dashboard.js';
import { addEventStream, type EventSource } from './event-stream.js';
import { addDownloads, addInviteRoutes } from './install-routes.js';
import { acceptNodes } from './node-upgrade.js';
import { describeApi } from './openapi.js';
import { addSignInRoutes } from './sign-in-routes.js';

export interface HttpNeeds {
  tokens: Tokens;
  dispatcher: Dispatcher;
  eventSource: EventSource;
  hub: Hub;
  publicUrl: string | null;
  log: Logger;
}

/** REST, the event stream, the dashboard, the installer and the nodes' WebSockets, on one port. */
export function buildHttpServer(needs: HttpNeeds): FastifyInstance {
  const { tokens, dispatcher, eventSource, hub, publicUrl, log } = needs;
  const app = Fastify({
    bodyLimit: MAX_FRAME_BYTES,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 2000 },
  });
  readBodiesAsJson(app);

  app.setErrorHandler((thrown, request, reply) => {
    const error = explain(thrown);
    if (error.code === 'internal')
      log.error({ err: thrown }, `${request.method} ${request.routeOptions.url} failed.`);
    return reply.status(error.status).send({ error: error.toBody() });
  });
  app.setNotFoundHandler(({ method, url }) => {
    throw new HalError('unknown_route', `There is no route ${method} ${url.split('?')[0]}.`);
  });

  const callers = new Callers(tokens, publicUrl);
  addDashboard(app);
  addSignInRoutes(app, callers, log);
  app.get('/healthz', () => ({ status: 'ok' }));
  addDownloads(app, publicUrl);
  addInviteRoutes(app, tokens, log);
  void app.register(
    async (api) => {
      // Before the body is read, so that a stranger cannot make the supervisor parse anything.
      api.addHook('onRequest', async (request) => void callers.actorOf(request));
      api.get('/openapi.json', describeApi);
      addCommandRoutes(api, callers, dispatcher);
      addEventStream(api, callers, eventSource);
    },
    { prefix: API_PREFIX },
  );
  acceptNodes(app.server, tokens, hub, log);
  return app;
}

/** Whatever its Content-Type says: `curl -d` calls JSON a form. */
function readBodiesAsJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'string' }, async ({ method }: FastifyRequest, body: string) => {
    // A PUT carries a manifest, which is a file that people write, with comments.
    if (method === 'PUT') return ConfigDocument.parse('body', body.replace(/^\ufeff/, '')).soundValues();
    try {
      return body.trim() === '' ? undefined : JSON.parse(body);
    } catch (error) {
      throw new HalError('bad_request', `The body is not JSON: ${messageOf(error)}.`);
    }
  });
}

function explain(thrown: unknown): HalError {
  const code = codeOf(thrown) ?? '';
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE')
    return new HalError('too_large', 'The body is larger than 1 MiB.');
  return code.startsWith('FST_ERR_CTP')
    ? new HalError('bad_request', `${messageOf(thrown)}.`)
    : HalError.from(thrown);
}
